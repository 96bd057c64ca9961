//go:build tools

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

// refuseMCPWith answers every request with a JSON-RPC error.
func refuseMCPWith(message string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // startSite has it in memory
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"error":{"code":-32603,"message":%q}}`, gjson.GetBytes(body, "id").Raw, message)
	}
}

func awaitLastError(t *testing.T, g *gateway.Gateway, name string) {
	testkit.Await(t, "an error of "+name, func() bool {
		return gjson.Get(g.MustRun("upstreams", "list", "--json").Stdout, fmt.Sprintf("#(name==%q).last_error", name)).Str != ""
	})
}

func TestConsoleCatalog(t *testing.T) {
	t.Parallel()
	broken := startSite(t, refuseMCPWith("the licence has run out"))
	r := startConsoleShop(t, "  broken: {mcp: {url: '"+broken.URL+"'}}\nprofiles: {trusted: {verbs: [shop.refund]}}\n",
		readWithSchema("order", `"inputSchema":{"type":"object","properties":{"id":{"maximum":9007199254740993}}},"outputSchema":{"type":"object","required":["total"]}`),
		readWithSchema("odd", `"inputSchema":{"type":"object","properties":{"id":{"$ref":"#/nowhere"}}}`))
	awaitLastError(t, r.Gateway, "broken")
	tab := consoleOfOwner(t, r.Gateway)
	tab.Click(`nav a[href="/catalog"]`)
	awaitConsolePage(tab, "catalog")

	require.Contains(t, tab.Text("#upstream-broken"), "the licence has run out")
	require.NotEqual(t, tab.Text("#upstream-shop .pill"), tab.Text("#upstream-broken .pill"))
	require.Regexp(t, `shop.odd is withheld: .*nowhere`, tab.Text("#upstream-shop"))
	require.Zero(t, tab.Count(`[id="verb-shop.odd"]`))

	refund, order := `[id="verb-shop.refund"]`, `[id="verb-shop.order"]`
	require.ElementsMatch(t, []string{"assistant: held", "default: held", "trusted"}, textsIn(tab, refund+" .tag"))
	require.ElementsMatch(t, []string{"assistant", "default", "readonly"}, textsIn(tab, order+" .tag"))

	tab.Type("#find", "SHOP_ord")
	tab.AwaitGone(refund)
	tab.Click(order + " summary")
	tab.AwaitText(order+" pre", `"maximum": 9007199254740993`)
	tab.AwaitText(order+" pre", `"total"`)
	tab.Type("#find", "nothing")
	tab.Await("#not-found")
	tab.RequireClean(r.URL)
}
