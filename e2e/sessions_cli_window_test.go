//go:build tools && linux

package e2e

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/harness"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
)

func TestAPersonOpensAttachesToAndWatchesAWindow(t *testing.T) {
	chromium := "GATEHOUSE_CHROMIUM=" + os.Getenv("GATEHOUSE_CHROMIUM")
	testkit.Isolate(t, []string{gateway.BinaryVariable + "=" + gateway.Binary(t), chromium}, func(t *testing.T) {
		claude := harness.NewClaude(t)
		c := sessionsCLI{Gateway: gateway.New(t, fmt.Sprintf(`
engines:
  coder:
    driver: claude-code
    command: [%q]
    env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: dummy-key-of-the-engine-itself, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"}`,
			claude.Command().Path, claude.Model.URL)), t: t}
		allowWindows(t, c.Gateway)
		c.Serve()
		require.Regexp(t, `coder +yes .*headless, window`, c.prints("engines"))
		claude.Model.Then(scripted.Say("The first answer."), scripted.Say("The typed answer."), scripted.Say("The last answer."))

		// The viewer is itself in a tmux, and attaches while the window may still be opening.
		session := c.prints("open", "coder", "--window")
		viewer := attachWindow(t, c.Gateway, session)
		require.Equal(t, "The first answer.", c.prints("send", session, "First", "--wait"))
		viewer.awaitText("The first answer.")
		c.fails(1, "needs a terminal", "attach", session)

		tab := consoleOfOwner(t, c.Gateway)
		openConsolePage(t, tab, c.URL+"/sessions/"+session)
		tab.AwaitText("#screen", "The first answer.")
		viewer.write("Typed by a person")
		viewer.press("Enter")
		tab.AwaitText("#screen", "The typed answer.")
		tab.AwaitText("#works li:first-child", "succeeded")
		require.Regexp(t, `(?s)Typed by a person.*typed in the window`, tab.Text("#works li:first-child"))
		require.Zero(t, tab.Count("#screen mark"), "the harness's own drawing has nothing that is marked as hidden")
		require.Contains(t, c.prints("show", session, "--screen"), "The typed answer.")
		tab.SetViewport(360, 740)
		require.Zero(t, browser.Eval[int](tab, "(e => e.scrollWidth - e.clientWidth)(document.documentElement)"))

		// A worker's host has its own data directory, and reaches the server by its URL.
		viewer.close()
		c.Setenv("GATEHOUSE_TOKEN", c.Token("--kind", "person", "--person", "owner").Token)
		c.Setenv("GATEHOUSE_URL", c.URL)
		c.fails(1, "is on the host "+c.show(session).Host, "attach", session, "--url", c.URL, "--data", t.TempDir())
		viewer = attachWindow(t, c.Gateway, session)
		viewer.awaitText("The typed answer.")
		viewer.detach()
		require.Equal(t, "The last answer.", c.prints("send", session, "Last", "--wait"))

		c.prints("close", session)
		c.awaitStatus(session, api.SessionClosed)
		c.fails(1, "is closed", "attach", session)
		tab.AwaitText("#screen-time", "The window has closed")
		tab.RequireClean(c.URL)
	})
}
