package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/model"
)

func TestTheSessionsCommands(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")

	c.run("with nothing yet", func(t *testing.T, c sessionsCLI) {
		require.Equal(t, "[]", c.prints("list", "--json"))
		require.Regexp(t, `(?s)echo +yes +command.*absent is not ready: .*no-such-program`, c.prints("engines"))
		require.Equal(t, "absent", gateway.JSON[[]api.Engine](c.Gateway, "sessions", "engines")[0].Name)
	})
	c.run("run prints a work for wait, and is audited as the person's own call", func(t *testing.T, c sessionsCLI) {
		work := c.prints("run", "echo", "hello", "--title", "A greeting")
		require.Equal(t, "hello", c.prints("wait", work))
		ended := gateway.JSON[api.Work](c.Gateway, "sessions", "wait", work)
		require.Equal(t, model.WorkSucceeded, ended.Outcome)
		session := c.awaitStatus(ended.Session, api.SessionClosed)
		require.Regexp(t, `(?s)Title: +A greeting.*`+work+` +succeeded +owner .* hello`, c.prints("show", session.Session))
		require.Regexp(t, `(?s)State: +succeeded.*Answer:\nhello`, c.prints("show", work))
		call := gateway.JSON[[]api.AuditEntry](c.Gateway, "audit", "list", "--verb", "session.run")[0]
		require.Equal(t, []string{session.Execution, "owner", "cli", "ok"}, []string{call.ID, call.Person, call.Via, call.Outcome})
	})
	c.run("an open session takes works from arguments and stdin", func(t *testing.T, c sessionsCLI) {
		session := c.prints("open", "echo")
		c.fails(1, "has been given no work", "wait", session)
		following := c.background("show", session, "--follow")
		require.Equal(t, `{"a": 1}`, c.prints("send", session, `{"a": 1}`, "--wait"))
		require.Equal(t, "two\nlines\n", c.piped("\ufefftwo\nlines\n", "send", session, "--wait").Stdout)
		first := c.piped("-once", "send", session, "-", "--operation-key", "k").Stdout
		require.Equal(t, first, c.prints("send", session, "--operation-key", "k", "--", "-once")+"\n")
		require.Equal(t, "-once", c.prints("wait", session))
		require.Len(t, c.show(session).Works, 3)

		require.Equal(t, session+" is closed.", c.prints("close", session))
		c.fails(1, "takes no more work", "send", session, "late")
		transcript := c.prints("show", session, "--transcript")
		require.Regexp(t, `owner  input  wrk_\w+\n    two\n    lines\n.* echo  output  wrk_\w+\n    two\n    lines\n.* succeeded`, transcript)
		require.Equal(t, transcript+"\n", following.exits(0))
		require.Len(t, gateway.JSON[[]api.TranscriptRecord](c.Gateway, "sessions", "show", session, "--transcript"), 9)
	})
	c.run("a workdir and budgets", func(t *testing.T, c sessionsCLI) {
		require.True(t, strings.HasSuffix(c.prints("run", "shell", "pwd", "--workdir", "repository/docs", "--wait"), "/repository/docs"))
		c.fails(1, "`gatehouse sessions engines` lists them", "open", "shell", "--workdir", ".")

		c.fails(1, "ended as budget_exceeded", "run", "shell", scriptThatHangs, "--max-time", "100ms", "--wait")
		c.fails(1, "reports no tokens", "open", "shell", "--max-tokens", "5")
		c.fails(1, "reports no cost", "open", "shell", "--max-cost", "0.5")
	})
	c.run("an output schema", func(t *testing.T, c sessionsCLI) {
		const schema = `{"type":"object","required":["n"]}`
		require.NoError(t, os.WriteFile(filepath.Join(c.Home, "schema.json"), []byte(schema), 0o600))
		require.Equal(t, `{"n":9007199254740993}`, c.prints("run", "echo", "```json\n{\"n\": 9007199254740993}\n```", "--output-schema", "schema.json", "--wait"))
		broken := c.piped("{}", "run", "echo", "--output-schema", schema, "--wait")
		require.Equal(t, 1, broken.ExitCode)
		require.Contains(t, broken.Stderr, "breaks its output schema")
	})
	c.run("a work that fails", func(t *testing.T, c sessionsCLI) {
		output := c.piped("echo half; echo broken >&2; exit 3", "run", "shell", "--wait", "--json")
		require.Equal(t, 1, output.ExitCode)
		require.Regexp(t, `(?s)ended as failed: .*3.*broken`, output.Stderr)
		var work api.Work
		require.NoError(t, json.Unmarshal([]byte(output.Stdout), &work))
		require.Equal(t, "half\n", c.piped("", "wait", work.Work).Stdout)
	})
	c.run("cancel and close", func(t *testing.T, c sessionsCLI) {
		session := c.prints("open", "shell")
		c.fails(1, "is on no work", "cancel", session)
		first, second, third := c.prints("send", session, scriptThatHangs), c.prints("send", session, scriptThatHangs), c.prints("send", session, "true")
		c.awaitStatus(session, api.SessionRunning)
		require.Regexp(t, session+` +running, 2 waiting +shell +owner`, c.prints("list", "--status", "running"))
		c.fails(1, "the work goes on", "wait", third, "--timeout", "300ms")

		require.Equal(t, first+" has ended as cancelled.", c.prints("cancel", session, "--reason", "wrong turn"))
		c.fails(1, "ended as cancelled: wrong turn", "wait", first)
		c.prints("close", session, "--mode", "cancel")
		for _, work := range []string{second, third} {
			c.fails(1, "its session was closed by owner", "wait", work)
		}
	})
	c.run("list filters and stops at its limit", func(t *testing.T, c sessionsCLI) {
		list := func(flags ...string) []api.Session {
			return gateway.JSON[[]api.Session](c.Gateway, append([]string{"sessions", "list"}, flags...)...)
		}
		newest := c.prints("open", "echo")
		require.Equal(t, []api.Session{c.show(newest).Snapshot}, list("--limit", "1"))
		require.Equal(t, list("--limit", "1"), list("--engine", "echo", "--state", "open"))
		require.Empty(t, list("--presentation", "window"))
		require.Empty(t, list("--parent", newest))
	})
	c.run("what can't be done is named, and opens nothing", func(t *testing.T, c sessionsCLI) {
		session := c.prints("open", "echo")
		before := c.prints("list", "--json")
		for complaint, args := range map[string][]string{
			`did you mean "echo"`: {"run", "ecko", "hi"}, "no-such-program": {"open", "absent"}, "has no window": {"open", "echo", "--window"},
			"the input is empty": {"run", "echo"}, "not UTF-8": {"run", "echo", "\xff"}, "gone.json": {"run", "echo", "hi", "--output-schema", "gone.json"},
			"is headless": {"attach", session}, "has no terminal": {"show", session, "--screen"}, "no work": {"wait", "wrk_none"}, "no session": {"close", "ses_none"},
		} {
			c.fails(1, complaint, args...)
		}
		for complaint, args := range map[string][]string{
			"--max-time": {"open", "echo", "--max-time", "0s"}, "--max-tool-calls": {"open", "echo", "--max-tool-calls", "0"}, "--max-cost": {"open", "echo", "--max-cost", "NaN"},
			"not JSON": {"run", "echo", "hi", "--output-schema", "{"}, "--mode": {"close", session, "--mode", "now"}, "--status": {"list", "--status", "busy"},
			"--timeout": {"wait", session, "--timeout", "soon"}, "one JSON value": {"show", session, "-f", "--json"},
		} {
			c.fails(2, complaint, args...)
		}
		require.Contains(t, c.piped(strings.Repeat("x", 600<<10), "run", "echo").Stderr, "512 KiB")
		require.Equal(t, before, c.prints("list", "--json"))
	})
}
