//go:build tools

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

// tabWithOwnersCookie has the console's cookie, and has been to no page yet.
func tabWithOwnersCookie(t *testing.T, g *gateway.Gateway) *browser.Tab {
	link := askTemporalUI(t, personTokenOf(g, "owner"), http.MethodPost, g.URL+"/api/v1/sign-in-links", `{}`)
	_, code, found := strings.Cut(gjson.Get(link.body, "url").String(), "#")
	require.True(t, found, link.body)
	tab := browser.Start(t).NewTab()
	tab.Go(g.URL + "/healthz")
	require.True(t, browser.Eval[bool](tab, fmt.Sprintf(`fetch("/api/v1/sign-in", {
		method: "POST", headers: {"Content-Type": "application/json"}, body: JSON.stringify({code: %q})}).then(r => r.ok)`, code)))
	return tab.NewTab()
}

func awaitMarkdownFrame(tab *browser.Tab, text string) {
	tab.AwaitTrue(fmt.Sprintf(`[...document.querySelectorAll("iframe")].some(f => f.contentDocument?.body?.innerText.includes(%q))`, text))
}

func TestTemporalUIInABrowser(t *testing.T) {
	t.Parallel()
	r, pending := startWithPendingApproval(t, "")
	agent := r.agent()
	ended, unknown := agent.hold("shop_refund", agent.order), agent.hold("shop_lose", agent.order)
	r.approve(ended)
	r.approve(unknown)
	r.awaitWorkflow(pending, "pending")
	r.awaitWorkflow(ended, "applied")
	r.awaitWorkflow(unknown, "unknown")
	tab := tabWithOwnersCookie(t, r.Gateway)
	requireOnlyWaiting := func() {
		t.Helper()
		tab.AwaitTrue(`document.querySelectorAll("table tbody tr").length == 2`)
		tab.AwaitText("table", pending)
		tab.AwaitText("table", unknown)
		require.NotContains(t, tab.Text("table"), ended)
		tab.AwaitText("[data-testid=saved-views-bar]", "Waiting approvals")
	}

	require.Equal(t, http.StatusOK, tab.Go(r.URL+"/temporal"))
	tab.AwaitText("table", ended)
	tab.Click("[data-testid=saved-views-button]")
	require.Equal(t, "Waiting approvals", tab.Text("[data-track-name=user-query-menu-item]"))
	tab.Click("[data-track-name=user-query-menu-item]")
	requireOnlyWaiting()

	// The console's link opens the same view, and saves no second one.
	me := askTemporalUI(t, personTokenOf(r.Gateway, "owner"), http.MethodGet, r.URL+"/api/v1/me", "")
	tab.Go(gjson.Get(me.body, "workflows_url").String())
	requireOnlyWaiting()
	require.Regexp(t, `Saved Views\s+1\s*/`, tab.Text("[data-testid=saved-views-bar]"))

	tab.Go(workflowURLOf(r.Gateway, pending))
	tab.Click(`a[href*="/user-metadata"]`)
	awaitMarkdownFrame(tab, "Waits for a person to decide on shop.refund")
	awaitMarkdownFrame(tab, "Waiting for a person to approve or deny shop.refund")
	tab.RequireClean(r.URL)

	// The policy holds against a script that gets into the page, and against a codec server.
	other := startSite(t, answerOK)
	tab.Do(`document.body.append(Object.assign(document.createElement("script"), {text: "window.injected = true"}))`)
	require.False(t, browser.Eval[bool](tab, `"injected" in window`))
	require.False(t, browser.Eval[bool](tab, fmt.Sprintf(`fetch(%q, {mode: "no-cors"}).then(() => true, () => false)`, other.URL+"/decode")))
	require.Empty(t, other.visitsTo("/"))
	require.NotEmpty(t, tab.Seen().Violations)
}
