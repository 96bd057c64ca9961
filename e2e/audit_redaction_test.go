package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestWhatAuditMayNotKeepIsKeptNowhere(t *testing.T) {
	t.Parallel()
	const marker, allowed = "s3cr3tmarker", "order-1042"
	server := upstream.New(t,
		writeWithArguments("note", "order", "text", "items"),
		writeWithArguments("notify", "to"),
		readWithSchema("strict", `"inputSchema":{"type":"object","properties":{"n":{"enum":["a"]}},"additionalProperties":false}`),
		upstream.Read("failing", upstream.Always(upstream.ErrorText(marker))),
		upstream.Read("broken", upstream.Always(upstream.RPCError(-32603, marker))),
		upstream.Read("garbled", upstream.Always(upstream.Result(`{"content":"`+marker+`"}`))),
		upstream.Write("lost", upstream.Drop),
		upstream.Destructive("refund", upstream.Echo))
	collector := startSite(t, answerOK)
	web := startSite(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.RequestURI, "drop") {
			panic(http.ErrAbortHandler)
		}
		http.Error(w, marker, http.StatusInternalServerError)
	})
	g, client := startBehind(t, server, fmt.Sprintf(`    verbs: {note: {audit: [order]}, notify: {recipients: {to: email}}}
  billing:
    http: {base_url: %[1]q}
    verbs:
      invoice: {request: "GET /invoices/{id}", summary: Fetch., input: {type: object, properties: {id: {type: string}}, required: [id]}}
egress: {allow: [%[1]q]}
otel: {endpoint: %[2]q}
approvals: {wait: 0s}
`, web.URL, collector.URL))
	operator := personTokenOf(g, "owner")

	calls := [][2]string{
		{"shop_note", `{"order":"` + allowed + `","text":"a MARKER b","items":[[{"MARKER":["MARKER"]}]],"MARKER":1}`},
		{"shop_note", `{"MARKER":1,"MARKER":2}`},
		{"shop_notify", `{"to":"MARKER@outside.test"}`},
		{"shop_strict", `{"n":"MARKER","MARKER":1}`},
		{"shop_failing", `{}`},
		{"shop_broken", `{}`},
		{"shop_garbled", `{}`},
		{"shop_lost", `{"text":"MARKER"}`},
		{"call_tool", `{"name":"shop_note","arguments":{"text":"MARKER"}}`},
		{"absent", `{"text":"MARKER"}`},
		{"billing_invoice", `{"id":"MARKER"}`},
		{"billing_invoice", `{"id":"drop-MARKER"}`},
		{"http_get", `{"url":"` + web.URL + `/MARKER?q=MARKER","headers":{"X-MARKER":"MARKER"}}`},
		{"http_get", `{"url":"` + web.URL + `/drop/MARKER"}`},
	}
	for _, call := range calls {
		client.Call(call[0], strings.ReplaceAll(call[1], "MARKER", marker))
	}
	require.Contains(t, server.Calls("note")[0].Arguments, marker)
	require.Empty(t, dataFilesWith(t, g, marker), "with no approval and no operation key, nothing keeps arguments")

	// An approval keeps them in its own record, which is neither audit's nor Temporal's.
	approval := client.Call("shop_refund", `{"text":"`+marker+`"}`).Fails(verb.ApprovalPending).ApprovalID
	g.MustRun("approvals", "approve", approval)
	g.AwaitApproval(approval, "applied")

	audit := g.MustRun("audit", "list", "--json").Stdout
	metrics := string(getRoute(t, g.URL+"/metrics", operator).Body)
	require.Zero(t, g.Terminate()) // which flushes the spans
	var spans strings.Builder
	for _, export := range collector.visitsTo("/v1/traces") {
		spans.WriteString(export.Body)
	}

	require.Len(t, gjson.Get(audit, `#(kind=="call")#`).Array(), len(calls)+1)
	require.Contains(t, audit, allowed)
	require.Contains(t, spans.String(), allowed)
	require.Contains(t, spans.String(), "shop.refund")
	require.Regexp(t, `gatehouse_calls_total\{outcome="ok",verb="shop.note".*\} 2\n`, metrics)
	require.NotContains(t, metrics, "absent", "an agent's own word must not make a series")
	for place, text := range map[string]string{"audit": audit, "the spans": spans.String(), "the metrics": metrics, "the log": g.Log()} {
		require.NotContains(t, text, marker, place)
	}
	inTemporal := func(name string) bool { return strings.HasPrefix(name, "temporal") }
	require.True(t, slices.ContainsFunc(dataFilesWith(t, g, approval), inTemporal))
	require.False(t, slices.ContainsFunc(dataFilesWith(t, g, marker), inTemporal))
}
