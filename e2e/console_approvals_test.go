//go:build tools

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/browser"
)

// recordNotifications keeps the title of each one that the page raises.
const recordNotifications = `window.raised = []
window.Notification = class extends Notification {
	constructor(title, options) { super(title, options); raised.push(title) }
}; 0`

func TestConsoleFollowsAHeldCallToItsWorkflow(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "")
	agent := r.agent("--label", "night shift")
	tab := consoleOfOwner(t, r.Gateway)
	tab.AwaitText("#cards", "Nothing is waiting")
	tab.Do(recordNotifications)

	arguments := agent.with(`"cents":9007199254740993`)
	id := agent.hold("shop_refund", arguments)
	card := "#" + id
	awaitCard(tab, id, "pending")
	awaitConsoleTitle(tab, "(1) Approvals")
	for _, shown := range []string{"shop.refund", "owner", "night shift", agent.token.Thread, "9007199254740993", "expires in"} {
		require.Contains(t, tab.Text(card), shown)
	}
	require.Equal(t, r.Approval(id).Digest, browser.Eval[string](tab, `document.querySelector("[name=digest]").value`))

	tab.Grant("notifications")
	waiting := agent.hold("shop_lose", agent.order)
	awaitConsoleTitle(tab, "(2) Approvals")
	// A reload would have lost the record.
	require.Equal(t, []string{"shop.lose needs your approval"}, browser.Eval[[]string](tab, "raised"))

	require.Empty(t, agent.sent())
	tab.Click(card + " button.primary")
	tab.AwaitText(card, "It ran once")
	awaitConsoleTitle(tab, "(1) Approvals")
	require.Contains(t, tab.Text(card), "Approved by owner via console")
	require.Contains(t, tab.Text(card), "9007199254740993")
	require.Equal(t, []string{arguments}, agent.ends(id, "applied").Result.Texts())
	require.Len(t, agent.sent(), 1)

	tab.Click(card + ` a[href^="/debug/"]`)
	awaitConsolePage(tab, "tree")
	require.Equal(t, []string{"shop.refund ", "waiting for a person approved by owner", "dispatch "}, textsIn(tab, ".timeline .name"))
	tab.Click(`.timeline a[href^="/approvals/"]`)
	tab.AwaitText("#result", "9007199254740993")

	r.awaitWorkflow(id, "applied")
	r.awaitWorkflow(waiting, "pending")
	tab.Click(card + ` a[href*="/temporal/"]`)
	tab.AwaitText("h1", "approval/"+id)
	tab.AwaitText("main", "COMPLETED")

	openConsolePage(t, tab, r.URL)
	tab.Click(`nav a[href*="/temporal/"]`)
	tab.AwaitText("table", "approval/"+waiting)
	require.NotContains(t, tab.Text("table"), id)
	tab.RequireClean(r.URL)
}

func TestConsoleDecisions(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "")
	agent := r.agent()
	first := consoleOfOwner(t, r.Gateway)
	second := first.NewTab()
	openConsolePage(t, second, r.URL)
	awaitInBoth := func(id, state, title string) {
		for _, tab := range []*browser.Tab{first, second} {
			awaitCard(tab, id, state)
			awaitConsoleTitle(tab, title)
		}
	}

	denied := agent.hold("shop_refund", agent.order)
	awaitInBoth(denied, "pending", "(1) Approvals")
	for presses := 0; !hasFocus(second, "[name=reason]"); presses++ {
		require.Less(t, presses, 30, "the Tab key never reaches the reason")
		second.Press(browser.TabKey)
	}
	second.Press("not this ")
	lost := agent.hold("shop_lose", agent.order)
	awaitInBoth(lost, "pending", "(2) Approvals")
	second.Press("order", browser.Enter)
	awaitInBoth(denied, "denied", "(1) Approvals")
	require.Equal(t, "not this order", agent.ends(denied, "denied").Reason)
	require.True(t, hasFocus(second, "#"+denied), "the keyboard keeps its place")
	require.Empty(t, agent.sent())

	first.Click("#" + lost + " button.primary")
	awaitInBoth(lost, "unknown", "(1) Approvals")
	later := agent.hold("shop_refund", agent.with(`"n":2`))
	awaitInBoth(later, "pending", "(2) Approvals")
	require.Contains(t, first.Text("#"+lost), "Nobody knows whether this ran")
	look := func(id string) string {
		return browser.Eval[string](first, `(s => s.borderColor + s.boxShadow + s.background)(getComputedStyle(document.getElementById("`+id+`")))`)
	}
	require.NotEqual(t, look(later), look(lost))

	// The tab that holds the stream leaves, and the other takes it over.
	first.RequireClean(r.URL)
	first.Go(r.URL + "/healthz")
	second.Click("#" + lost + " [value=applied] + button")
	awaitCard(second, lost, "applied")
	r.approve(later)
	awaitCard(second, later, "applied")
	awaitConsoleTitle(second, "Approvals")
	require.Len(t, r.shop.Calls("lose"), 1)
	second.RequireClean(r.URL)
}

func TestConsoleOutlivesARestart(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "listen: "+testkit.FreeAddress(t)+"\n")
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	tab := consoleOfOwner(t, r.Gateway)

	r.crash()
	tab.Await("#offline")
	tab.Click("#" + id + " button.primary")
	tab.AwaitText("#"+id+" [role=alert]", "answer came from the gateway")

	r.boot()
	tab.AwaitGone("#offline")
	tab.Click("#" + id + " button.primary")
	awaitCard(tab, id, "applied")
	require.Zero(t, tab.Count("[role=alert]"))
	require.Len(t, agent.sent(), 1)
}
