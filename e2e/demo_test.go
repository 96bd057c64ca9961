package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

func TestTheDemoRefundsOnlyAfterAYes(t *testing.T) {
	t.Parallel()
	for _, row := range []struct {
		name, typed      string
		flags            []string
		refunds, outcome string
	}{
		{name: "yes", typed: "y\n", refunds: "1", outcome: "ok"},
		{name: "no", typed: "n\n", refunds: "0", outcome: "denied"},
		{name: "no answer", refunds: "0", outcome: "denied"},
		{name: "the flag", flags: []string{"--yes"}, refunds: "1", outcome: "ok"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			g, scratch := gateway.New(t, ""), t.TempDir()
			g.Setenv("TMPDIR", scratch)
			cmd := g.Command(append([]string{"demo"}, row.flags...)...)
			cmd.Stdin = strings.NewReader(row.typed)
			output := testkit.Run(t, cmd)
			require.Zero(t, output.ExitCode, "%s", output)

			story := []string{
				`shop_get_order`, `recipient_denied`, `approval_pending`, `Refunds that the shop made: 0`, `kill -9`, `Gatehouse is ready`,
				`Refunds that the shop made: ` + row.refunds, `audit list`, `shop\.refund +` + row.outcome,
			}
			require.Regexp(t, `(?s)`+strings.Join(story, `.*`), output.Stdout)

			require.NoDirExists(t, g.Data)
			left, err := os.ReadDir(scratch)
			require.NoError(t, err)
			require.Empty(t, left)
		})
	}
}
