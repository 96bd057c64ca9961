//go:build tools

package e2e

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// markupFrom would make an element of the class planted, in text or in an attribute.
func markupFrom(source string) string { return `'><b class=planted>` + source + `</b>` }

func TestConsoleShowsMarkupAsText(t *testing.T) {
	t.Parallel()
	name, value, label, reason := markupFrom("name"), markupFrom("value"), markupFrom("label"), markupFrom("reason")
	description, failure, result := `"`+markupFrom("description"), markupFrom("failure"), markupFrom("result")
	described := upstream.Tool{
		Definition: fmt.Sprintf(`{"name":"wipe","description":%q,"inputSchema":{"type":"object","properties":{%q:{}}}}`, description, name),
		Handle:     upstream.Always(upstream.ErrorText(result)),
	}
	broken := startSite(t, refuseMCPWith(failure))
	r := startConsoleShop(t, "    audit: all\n  broken: {mcp: {url: '"+broken.URL+"'}}\n", described)
	agent := r.agent("--label", label)
	tab := consoleOfOwner(t, r.Gateway)
	requireText := func(texts ...string) {
		t.Helper()
		tab.Do(`document.querySelectorAll("details").forEach(details => details.open = true)`)
		for _, text := range texts {
			require.Contains(t, tab.Text("main"), text, tab.URL())
		}
		require.Zero(t, tab.Count(".planted"), tab.URL())
	}

	denied, failed := agent.hold("shop_wipe", fmt.Sprintf(`{%q:%q}`, name, value)), agent.hold("shop_wipe", `{}`)
	tab.Type("#"+denied+" [name=reason]", reason+browser.Enter)
	awaitCard(tab, denied, "denied")
	requireText(name, value, label, description, reason)
	r.approve(failed)
	agent.ends(failed, "failed")
	awaitLastError(t, r.Gateway, "broken")

	for path, texts := range map[string][]string{
		"/":                    {reason},
		"/approvals/" + denied: {name, value, label, description, reason},
		"/approvals/" + failed: {result},
		"/activity":            {name, value},
		"/debug/" + r.audit(agent, "shop.wipe")[1].ID:    {name, value},
		"/activity?verb=" + url.QueryEscape(description): {"Nothing matches"},
		"/catalog": {description, name, failure},
		"/access":  {label},
	} {
		openConsolePage(t, tab, r.URL+path)
		requireText(texts...)
	}
	tab.RequireClean(r.URL)
}

func TestConsoleHidesNothingOfARequest(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "")
	agent := r.agent()
	long := strings.Repeat("A line of a long letter.\n", 400) + "The last words."
	disguised := agent.hold("shop_refund", `{"fi\u200ble":"invoice\u202efdp.exe\udb40\udc41"}`)
	folded := agent.hold("shop_refund", fmt.Sprintf(`{"letter":%q}`, long))
	tab := consoleOfOwner(t, r.Gateway)

	require.Equal(t, []string{"U+200B", "U+202E", "U+E0041"}, textsIn(tab, "#"+disguised+" .sheet mark"))
	require.Contains(t, tab.Text("#"+disguised+" .notice"), "invisible or direction-changing")
	require.False(t, strings.ContainsAny(tab.Text("#"+disguised), "\u200b\u202e\U000e0041"))
	require.Zero(t, tab.Count("#"+folded+" .notice"))

	require.NotContains(t, tab.Text("#"+folded), "The last words.")
	tab.Click("#" + folded + " .fold summary")
	tab.AwaitText("#"+folded, "The last words.")
	require.Equal(t, long, strings.Join(textsIn(tab, "#"+folded+" .string .written"), ""))

	r.approve(folded)
	awaitCard(tab, folded, "applied")
	require.Contains(t, tab.Text("#"+folded), "The last words.", "what was unfolded stays so")
	tab.RequireClean(r.URL)
}
