package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestWrongUsageExitsWith2(t *testing.T) {
	t.Parallel()
	g := gateway.New(t, "")
	for _, line := range []string{
		"nonsense", "status --nonsense", "status extra", "serve extra", "worker extra",
		"token nonsense", "token revoke", "token create --ttl soon", "token create --kind robot",
		"upstreams accept", "connect", "connect emacs", "call",
		"approvals show", "approvals list --state maybe", "approvals resolve apr_x", "approvals resolve apr_x --applied --failed",
		"audit list --outcome fine", "audit list --since whenever", "audit list --limit many",
	} {
		output := g.Run(strings.Fields(line)...)
		require.Equal(t, 2, output.ExitCode, "%s: %s", line, output)
		require.Empty(t, output.Stdout, line)
		require.NotEmpty(t, output.Stderr, line)
	}
}

func TestWithNoServerACommandSaysWhereItLookedAndWhatToDo(t *testing.T) {
	t.Parallel()
	g := gateway.New(t, "")
	other := t.TempDir()
	requireExitSaying(t, g.Run("status"), 1, g.Data, "gatehouse serve")
	requireExitSaying(t, g.Run("token", "list", "--data", other), 1, other, "gatehouse serve")
	requireExitSaying(t, runWithEnv(t, g, []string{"GATEHOUSE_DATA=", "XDG_DATA_HOME=" + other}, "reload"), 1, filepath.Join(other, "gatehouse"))
}

func TestCommandsReportAndFailAsScriptsExpect(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, upstream.Read("echo", upstream.Echo), upstream.Write("count", upstream.Count),
		upstream.Read("failing", upstream.Always(upstream.ErrorText("no"))), upstream.Destructive("refund", upstream.Echo))
	g, client := startBehind(t, server, "approvals: {wait: 0s}\npeople: {ada: {role: admin}, bob: {role: member}}\n")

	t.Run("an empty list is an array", func(t *testing.T) {
		for _, line := range []string{"approvals list --json", "audit list --outcome unknown --json"} {
			require.JSONEq(t, `[]`, g.For(t).MustRun(strings.Fields(line)...).Stdout)
		}
	})
	t.Run("--json is one value with the promised fields", func(t *testing.T) {
		id := client.For(t).Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID
		const token, approval = "id token thread expires_at", "id kind state verb digest expires_at decided_by decided_at decided_via"
		for line, fields := range map[string]string{
			"status":       "url ready epoch version",
			"token create": token,
			"token create --kind person --person bob": token,
			"token list":           "0.id",
			"upstreams list":       "0.name 0.health 0.changed",
			"verbs":                "0.name 0.tool 0.side_effect 0.held",
			"approvals list":       "0." + strings.ReplaceAll(approval, " ", " 0."),
			"approvals show " + id: approval + " proposal",
			"audit list":           "0.id 0.at 0.person 0.thread 0.verb 0.audit_slug 0.outcome 0.code 0.args 0.duration_ms 0.parent 0.approval_id 0.decided_by",
			"call shop.echo":       "content structuredContent",
			"check":                "valid",
			"reload":               "revision",
		} {
			report := g.For(t).MustRun(strings.Fields(line + " --json")...).Stdout
			require.True(t, json.Valid([]byte(report)), "%s: %s", line, report)
			for field := range strings.FieldsSeq(fields) {
				require.True(t, gjson.Get(report, field).Exists(), "%s has no %s: %s", line, field, report)
			}
		}
	})
	t.Run("a name that refers to nothing exits with 1", func(t *testing.T) {
		for _, line := range []string{
			"token create --profile", "token create --person", "token revoke", "token refresh", "token list --workspace",
			"upstreams accept", "verbs --profile", "connect generic --profile", "call", "approvals show", "approvals approve",
		} {
			output := g.For(t).Run(strings.Fields(line + " nowhere")...)
			requireExitSaying(t, output, 1, "nowhere")
			require.Empty(t, output.Stdout, line)
		}
	})
	t.Run("call goes through the executor", func(t *testing.T) {
		g := g.For(t)
		require.JSONEq(t, `{"a":1}`, g.MustRun("call", "shop_echo", `{"a":1}`).Stdout)
		piped := g.Command("call", "shop.echo", "-")
		piped.Stdin = strings.NewReader(`{"b":2}`)
		require.JSONEq(t, `{"b":2}`, testkit.Run(t, piped).Stdout)
		for range 2 {
			require.Equal(t, "1\n", g.MustRun("call", "shop.count", "--operation-key", "k").Stdout)
		}
		for wanted, args := range map[string][]string{
			"invalid_arguments": {"shop.echo", `{"a":1,"a":2}`},
			"approval_pending":  {"shop.refund"},
			"isError":           {"shop.failing", "--json"},
			"shop.count":        {"shop.count", "--profile", "readonly"},
		} {
			output := g.Run(append([]string{"call"}, args...)...)
			require.Equal(t, 1, output.ExitCode, "%s", output)
			require.Contains(t, output.String(), wanted)
		}
		require.Len(t, server.Calls("count"), 1)
		require.Empty(t, server.Calls("refund"))
	})
	t.Run("with --url a command acts as its token's person", func(t *testing.T) {
		as := func(token, line string) testkit.Output {
			return runWithEnv(t, g, []string{"GATEHOUSE_TOKEN=" + token}, strings.Fields(line+" --url "+g.URL)...)
		}
		admin, member := personTokenOf(g.For(t), "ada"), personTokenOf(g.For(t), "bob")
		require.Equal(t, "ada", gjson.Get(as(admin, "call capabilities").Stdout, "person").String())

		requireExitSaying(t, as(member, "token create"), 1, "admin")
		requireExitSaying(t, as(admin, "reload"), 1, "operator")
		requireExitSaying(t, as(admin, "drain"), 1, "operator")
		requireExitSaying(t, as(admin, "token create --kind person --person owner"), 1, "operator")
		require.Equal(t, 1, as(g.For(t).Token().Token, "approvals list").ExitCode, "an agent's token")
		anonymous := as("", "token list")
		require.NotZero(t, anonymous.ExitCode)
		require.Contains(t, anonymous.Stderr, "GATEHOUSE_TOKEN")
	})
}
