//go:build tools

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

func TestConsoleFollowsSessions(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "limits: {stall_after: 1s}")
	testkit.Repository(t, c.repository)
	chromium := browser.Start(t)
	list := consoleAt(chromium, consoleLink(c.Gateway))
	list.Click(`nav a[href="/sessions"]`)
	list.AwaitText("#how", "gatehouse sessions run")

	sams := c.Client("--person", "sam", "--profile", "opener")
	session := sams.OpenSession(`{"definition":"shell","title":"Tidy up","worktree":true}`).Session
	row := "#" + session
	list.AwaitText(row, "idle")
	require.Regexp(t, `Tidy up\s+shell\s+sam`, list.Text(row))

	work := sams.SendWork(session, "echo tidy > tidy.txt\n"+scriptThatAsks)
	list.AwaitText(row, "blocked")
	list.Click(row + ` a[href^="/approvals/"]`)
	awaitConsolePage(list, "approval")
	card := list.Text(".card")
	for _, text := range []string{"harness.Bash", "Tidy up", "asks to use its own tool Bash", "rm -r build", sams.Session(session).Worktree.Path} {
		require.Contains(t, card, text)
	}
	require.Equal(t, []string{"Arguments"}, textsIn(list, ".card h3"))
	list.Click(".card .primary")
	list.AwaitText(".card footer", "allowed this one use")
	list.Click(`.card a[href="/sessions/` + session + `"]`)

	page := list
	awaitConsolePage(page, "session")
	page.AwaitText("#"+work, "succeeded")
	page.AwaitText("#worktree .files", "tidy.txt")
	page.AwaitText("#records [data-kind=output]", `"allow"`)
	require.Equal(t, 1, page.Count(`#about a[href*="/temporal/"]`))
	page.Click("#" + work + ` a[href^="/debug/"]`)
	awaitConsolePage(page, "tree")
	require.Equal(t, []string{"session.send ", "session.work shell", "harness.Bash ", "waiting for a person approved by owner", "run by the harness "}, textsIn(page, ".timeline .name"))
	require.Equal(t, 1, page.Count(`.facts a[href="/sessions/`+session+`"]`))
	openConsolePage(t, page, c.URL+"/activity")
	require.Regexp(t, `(?s)harness.Bash own tool.*25 B in, \d B out.*session.work.*shell in `+session, page.Text("#entries"))

	child := c.prints("send", session, `"$GATEHOUSE" mcp <<END
{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"session_open","arguments":{"spec":{"definition":"echo","title":"Helper"},"operation_key":"k"}}}
END`, "--wait")
	openConsolePage(t, page, c.URL+"/sessions/"+session)
	require.Contains(t, page.Text("#children"), "Helper", child)
	openConsolePage(t, page, c.URL+"/sessions")
	require.Equal(t, 1, page.Count(`#sessions td[data-label=parent] a[href="/sessions/`+session+`"]`))
	c.prints("send", session, scriptThatHangs)
	page.AwaitText(row, "stalled")

	page.Click(`a[href="/engines"]`)
	require.Regexp(t, `(?s)unavailable.*no-such-program`, page.Text("#engine-absent"))
	require.Equal(t, "ready", page.Text("#engine-shell .pill"))
	page.RequireClean(c.URL)

	member := consoleAt(chromium, consoleLink(c.Gateway, "--person", "sam"))
	openConsolePage(t, member, c.URL+"/sessions/"+session)
	require.Contains(t, member.Text("#records"), "echo tidy")
	require.Zero(t, member.Count(`#send, main a[href*="/temporal/"]`), "a member is offered nothing that would be refused")
	require.Equal(t, 1, member.Count(`#works a[href^="/debug/"]`))
}

func TestConsoleSendsCancelsAndCloses(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")
	session := c.prints("open", "shell")
	tab := consoleOfOwner(t, c.Gateway)
	openConsolePage(t, tab, c.URL+"/sessions/"+session)
	tab.Do("window.confirm = () => true; 0")
	draft := func() string { return browser.Eval[string](tab, `document.querySelector("#send textarea").value`) }

	tab.Type("#send textarea", "echo one"+browser.Enter+"echo two")
	// This skips the script's handler, as a click does before that has loaded.
	tab.Do(`document.getElementById("send").submit()`)
	tab.Click("#send button")
	tab.AwaitText("#records [data-kind=result]", "succeeded")
	require.Equal(t, []string{"echo one\necho two", "one\ntwo"}, textsIn(tab, "#records .written"))
	require.Empty(t, draft())
	require.NotContains(t, tab.URL(), "echo")

	tab.Type("#send textarea", "half a thought")
	first, second := c.prints("send", session, scriptThatHangs), c.prints("send", session, scriptThatHangs)
	tab.AwaitText("#"+second, "queued")
	tab.AwaitText("#"+first, "running")
	tab.Click("#" + first + " button")
	tab.AwaitText("#"+first, "cancelled")
	tab.AwaitText("#"+second, "running")
	tab.Click("#close button")
	tab.AwaitText("#heading", "closes when done")
	tab.Click("#stop button")
	tab.AwaitText("#heading .pill", "closed")
	tab.AwaitTrue(`document.querySelectorAll("#records [data-kind=result]").length == 3`)
	require.Equal(t, 7, tab.Count("#records li"), "each record is shown once")
	require.Equal(t, "console", gateway.JSON[[]api.AuditEntry](c.Gateway, "audit", "list", "--verb", "session.cancel")[0].Via)
	tab.RequireClean(c.URL)

	tab.Click("#send button")
	tab.AwaitText("#transcript .problem", "takes no more work")
	require.Equal(t, "half a thought", draft())
}

func TestConsolePagesALongTranscriptAndShowsItAsText(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")
	testkit.Repository(t, c.repository)
	agent, word := c.Client("--profile", "opener"), strings.Repeat("W", 100)
	title, script := markupFrom("title")+word, fmt.Sprintf("touch \"%s%s\"; echo \"%s\"; printf '\\033[2J'", `<b class=planted>`, word, markupFrom(word))
	session := agent.OpenSession(fmt.Sprintf(`{"definition":"shell","title":%q,"worktree":true}`, title)).Session
	agent.Answer(agent.SendWork(session, script))
	asking := agent.AwaitWork(agent.SendWork(session, scriptThatAsks), api.WorkBlocked)
	tab := consoleOfOwner(t, c.Gateway)
	tab.SetViewport(360, 740)
	for _, path := range []string{"/", "/debug/" + asking.Execution, "/sessions", "/sessions/" + session} {
		openConsolePage(t, tab, c.URL+path)
		assert.Contains(t, tab.Text("main"), title, path)
		assert.Zero(t, tab.Count(".planted"), path)
		assert.Zero(t, browser.Eval[int](tab, "(e => e.scrollWidth - e.clientWidth)(document.documentElement)"), "%s is too wide", path)
	}
	require.Equal(t, []string{"U+001B"}, textsIn(tab, "#records mark"))
	require.Contains(t, tab.Text("#worktree .files"), "<b class=planted>")

	long := agent.OpenSession(`{"definition":"echo"}`).Session
	var last string
	for i := range 35 {
		last = agent.SendWork(long, fmt.Sprint("number ", i))
	}
	agent.Answer(last)
	openConsolePage(t, tab, c.URL+"/sessions/"+long)
	require.Equal(t, 100, tab.Count("#records li"))
	agent.SendWork(long, "one more")
	tab.AwaitTrue(`(list => list.children.length == 103 && list.scrollHeight - list.scrollTop - list.clientHeight < 2)(document.getElementById("records"))`)
	tab.Click(`#transcript a[href*="from=0"]`)
	tab.AwaitText("#records li:first-child", "number 0")
	tab.Click(`#transcript a[href*="from=100"]`)
	tab.AwaitTrue(`document.querySelectorAll("#records li").length == 8`)
	tab.RequireClean(c.URL)
}
