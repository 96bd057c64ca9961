//go:build tools

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
)

func TestConsoleIsClosedToAnotherPort(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "")
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	approve := r.URL + "/api/v1/approvals/" + id + "/approve"
	neighbour := startSite(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!doctype html><form method=post action="`+approve+`"><button>Go</button></form>`)
	})
	home := consoleOfOwner(t, r.Gateway)
	tab := home.NewTab()
	tab.Go(neighbour.URL)
	fetches := func(address, options string) bool {
		return browser.Eval[bool](tab, fmt.Sprintf(`fetch(%q, {credentials: "include", %s}).then(() => true, () => false)`, address, options))
	}

	require.Zero(t, browser.Eval[int](tab, "localStorage.length"))
	for _, path := range []string{"/", "/api/v1/approvals", "/api/v1/events", "/temporal/api/v1/namespaces"} {
		require.False(t, fetches(r.URL+path, ""), path)
	}
	require.False(t, fetches(approve, `method: "POST", headers: {"Content-Type": "application/json"}, body: "{}"`))
	fetches(approve, `method: "POST", mode: "no-cors", body: "{}"`)

	// A frame that showed the console would ask for its style sheet.
	tab.Do(fmt.Sprintf(`new Promise(onload => document.body.append(Object.assign(document.createElement("iframe"), {src: %q, onload}))).then(() => 0)`, r.URL))
	require.NotContains(t, tab.Seen().Requests, r.URL+"/static/console.css")
	require.Contains(t, fmt.Sprint(tab.Seen().Violations), "frame-ancestors")

	tab.Click("button")
	tab.AwaitText("body", "another origin")

	// The neighbour's server is sent the cookie, and can't decide with it either.
	cookies, err := http.ParseCookie(neighbour.lastVisit(t).Header.Get("Cookie"))
	require.NoError(t, err)
	require.Len(t, cookies, 1)
	for header, value := range map[string]string{"Cookie": cookies[0].String(), "Authorization": "Bearer " + cookies[0].Value} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, approve, nil)
		require.NoError(t, err)
		request.Header.Set(header, value)
		response, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		require.Equal(t, http.StatusUnauthorized, response.StatusCode, header)
	}

	home.Do("localStorage.clear()")
	home.Reload()
	home.AwaitText("#keyless", "no key")
	home.Click("#" + id + " button.primary")
	home.AwaitText("#"+id+" [role=alert]", "can only read")

	require.Equal(t, "pending", r.Approval(id).State)
	require.Empty(t, agent.sent())
}
