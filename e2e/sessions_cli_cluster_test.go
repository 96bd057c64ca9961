//go:build tools

package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
)

func TestTheSessionsCommandsOnPostgreSQL(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, fmt.Sprintf("database: %q\ntemporal: {address: %q}", testkit.Postgres(t), testkit.Temporal(t).Address))
	session, agent := c.prints("open", "shell"), c.Client("--profile", "opener")
	require.Equal(t, "é", c.prints("send", session, "echo é", "--wait"))
	require.Contains(t, c.prints("show", session, "--transcript"), "    echo é")
	require.Equal(t, "echo é", c.show(session).Works[0].Excerpt)

	busy := agent.OpenSession(`{"definition":"shell"}`).Session
	running := agent.SendWork(busy, scriptThatHangs)
	for range 51 {
		agent.SendWork(busy, "true")
	}
	works := c.awaitStatus(busy, api.SessionRunning).Works
	require.Len(t, works, 51)
	require.Equal(t, running, works[50].Work, "a long queue doesn't hide the work that runs")
}
