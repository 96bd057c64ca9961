package e2e

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/process"
)

func TestSessionsWaitSaysWhatBlocksAndOutlivesARestart(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")
	session := c.prints("open", "shell")

	asking := c.background("send", session, scriptThatAsks+"; "+scriptThatHangs, "--wait")
	approval := asking.says(`blocked until a person decides: .* approvals show (apr_\w+)`)
	require.Contains(t, c.prints("list"), "blocked on "+approval)
	c.MustRun("approvals", "approve", approval)
	asking.says("no longer blocked")

	queued := c.background("wait", c.prints("send", session, "echo after"))
	queued.says("Waiting for wrk_")
	c.Kill()
	queued.says("Lost touch")
	c.fails(1, "Gatehouse is not running", "wait", session)
	c.Serve("--listen", testkit.FreeAddress(t))
	require.Equal(t, "after\n", queued.exits(0))
	require.Empty(t, asking.exits(1))
	asking.says("ended as uncertain")
}

func TestSessionsWaitEndsWithItsCredential(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")
	sent := c.Client("--person", "sam", "--profile", "opener").RunWork(`{"definition":"shell"}`, scriptThatHangs)
	sam, kim, asOwner := c.Token("--kind", "person", "--person", "sam"), c.Token("--kind", "person", "--person", "kim"), c.Env

	c.Setenv("GATEHOUSE_TOKEN", kim.Token)
	c.fails(1, "no work", "wait", sent.Work)
	c.fails(1, "no work", "cancel", sent.Work)
	c.Setenv("GATEHOUSE_TOKEN", sam.Token)
	c.fails(1, "admin", "send", sent.Session, "true")
	waiting := c.background("wait", sent.Work)
	waiting.says("Waiting for")

	c.Env = asOwner
	c.MustRun("token", "revoke", sam.ID)
	c.Restart()
	require.Empty(t, waiting.exits(1))
	waiting.says("gatehouse: .*token")
}

func TestAnAgentsTextCannotSteerATerminal(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")
	const said = "a\x1b]0;title\a\u009b2J\rb\r\nc\u00a0\u202ed"
	session := c.prints("open", "shell")
	work := c.prints("send", session, "printf '%s' '"+said+"' | tee /dev/stderr; exit 1")

	require.Equal(t, `a\u001b]0;title\u0007\u009b2J\u000db`+"\r\nc\u00a0\u202ed\n", c.piped("", "wait", work).Stdout, "a pipe gets all but the control characters")
	require.Equal(t, said, *gateway.JSON[api.Work](c.Gateway, "sessions", "show", work).Text)
	for _, args := range [][]string{{"wait", work}, {"wait", work, "--json"}, {"show", work}, {"show", session}, {"show", session, "--transcript"}} {
		screen, tty, err := pty.Open()
		require.NoError(t, err)
		command := c.Command(append([]string{"sessions"}, args...)...)
		command.Stdout, command.Stderr = tty, tty
		running, err := process.Start(command)
		require.NoError(t, err)
		require.NoError(t, tty.Close())
		shown, _ := io.ReadAll(screen) // on Linux, a terminal's end is an error
		running.Kill()
		require.NoError(t, screen.Close())
		require.Contains(t, string(shown), `\u001b]0;title`, args)
		require.False(t, strings.ContainsAny(strings.ReplaceAll(string(shown), "\r\n", ""), "\x1b\a\u009b\r\u202e"), "%v: %q", args, shown)
	}
}
