//go:build tools

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// startConsoleShop serves a shop with these further settings. Its refund is held, and so is lose, whose reply never comes.
func startConsoleShop(t *testing.T, settings string, more ...upstream.Tool) *approvalRig {
	shop := upstream.New(t, append(more, upstream.Destructive("refund", upstream.Echo), upstream.Destructive("lose", upstream.Drop))...)
	return approvalOneMachine(t).start(shop, "approvals: {wait: 0s}\nupstreams:\n  shop:\n    mcp: "+shop.OverHTTP()+"\n"+settings)
}

func consoleLink(g *gateway.Gateway, flags ...string) string {
	return strings.TrimSpace(g.MustRun(append([]string{"console", "--print"}, flags...)...).Stdout)
}

// consoleAt opens a link in a tab that shares nothing with the others, and waits for the home page.
func consoleAt(chromium *browser.Browser, link string) *browser.Tab {
	tab := chromium.NewTab()
	tab.Go(link)
	awaitConsolePage(tab, "approvals")
	return tab
}

// consoleOfOwner is a new browser, signed in and at the home page.
func consoleOfOwner(t *testing.T, g *gateway.Gateway) *browser.Tab {
	return consoleAt(browser.Start(t), consoleLink(g))
}

// awaitConsolePage waits for a page's scripts too.
func awaitConsolePage(tab *browser.Tab, page string) {
	tab.AwaitTrue(fmt.Sprintf(`document.readyState == "complete" && document.body.dataset.page == %q`, page))
}

func openConsolePage(t *testing.T, tab *browser.Tab, address string) {
	t.Helper()
	require.Equal(t, http.StatusOK, tab.Go(address), address)
}

func awaitConsoleTitle(tab *browser.Tab, title string) {
	tab.AwaitTrue(fmt.Sprintf(`document.title == %q`, title+" · Gatehouse"))
}

func awaitCard(tab *browser.Tab, id, state string) {
	tab.Await(fmt.Sprintf("#%s[data-tone=%s]", id, state))
}

// textsIn has the text of each match, shown or not.
func textsIn(tab *browser.Tab, selector string) []string {
	return browser.Eval[[]string](tab, fmt.Sprintf(`[...document.querySelectorAll(%q)].map(e => e.textContent)`, selector))
}

func hasFocus(tab *browser.Tab, selector string) bool {
	return browser.Eval[bool](tab, fmt.Sprintf(`document.activeElement.matches(%q)`, selector))
}
