//go:build tools

package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

func TestConsoleSignIn(t *testing.T) {
	t.Parallel()
	g := gateway.Start(t, "")
	chromium, link := browser.Start(t), consoleLink(g)
	tab := consoleAt(chromium, link)
	require.Equal(t, g.URL+"/", tab.URL())
	require.Equal(t, "owner in default", tab.Text(".me span"))
	require.Empty(t, browser.Eval[string](tab, "document.cookie"))
	tab.RequireClean(g.URL)

	late := chromium.NewTab()
	late.Go(link)
	require.Contains(t, late.Text("[role=alert]"), "used")
	require.Equal(t, g.URL+"/sign-in", late.URL())

	// A fragment that names a place in a page is no link's code.
	stranger := chromium.NewTab()
	require.Equal(t, http.StatusUnauthorized, stranger.Go(g.URL+"/access#connect"))
	stranger.Go(g.URL + "/sign-in")
	stranger.Do(`new Promise(changed => { addEventListener("hashchange", () => changed()); document.querySelector(".skip").click() })`)
	require.NotContains(t, stranger.Seen().Requests, g.URL+"/api/v1/sign-in")

	other := tab.NewTab()
	openConsolePage(t, other, g.URL+"/catalog")
	tab.Click("#sign-out")
	awaitConsolePage(tab, "sign_in")
	awaitConsolePage(other, "sign_in")
	require.Zero(t, browser.Eval[int](tab, "localStorage.length"))
}

func TestConsoleOfAMember(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "people: {max: {role: member}}\n")
	owners, theirs := r.agent(), r.agent("--person", "max")
	hidden, own := owners.hold("shop_refund", owners.order), theirs.hold("shop_refund", theirs.order)

	tab := consoleAt(browser.Start(t), consoleLink(r.Gateway, "--person", "max"))
	tab.AwaitText("#"+own, "Waiting for an approver")
	require.Equal(t, 1, tab.Count(".card"))
	require.Zero(t, tab.Count(`.card form, a[href*="/temporal"]`))
	awaitConsoleTitle(tab, "Approvals")

	openConsolePage(t, tab, r.URL+"/activity")
	require.Equal(t, 1, tab.Count("#"+r.audit(theirs, "shop.refund")[0].ID))
	require.Zero(t, tab.Count("#"+r.audit(owners, "shop.refund")[0].ID))
	openConsolePage(t, tab, r.URL+"/catalog")
	require.Zero(t, tab.Count("#upstreams"))
	openConsolePage(t, tab, r.URL+"/access")
	require.Zero(t, tab.Count("#tokens, #create-token"))
	tab.RequireClean(r.URL)
	require.Equal(t, http.StatusNotFound, tab.Go(r.URL+"/approvals/"+hidden))
}
