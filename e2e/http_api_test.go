package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/verb"
)

const billingSettings = `
upstreams:
  billing:
    http: {base_url: "%[1]s/v1", headers: {Authorization: Bearer billing-key}}
    verbs:
      get: {request: "GET /invoices/{id}", summary: Fetch one invoice., input: &input {type: object, properties: {id: {type: string}}, required: [id]}}
      pay: {request: "POST /invoices/{id}/pay", summary: Pay., input: *input, destructive: false}
      void: {request: "DELETE /invoices/{id}", summary: Void., input: *input, destructive: false}
      replace: {request: "PUT /invoices/{id}", summary: Replace., input: *input}
  careful:
    http: {base_url: "%[1]s/careful", idempotency_header: Idempotency-Key}
    verbs:
      pay: {request: "POST /invoices/{id}/pay", summary: Pay., input: *input, destructive: false}
`

func TestHTTPAPIVerbsBecomeRequests(t *testing.T) {
	t.Parallel()
	elsewhere := startSite(t, answerOK)
	var droppedOnce atomic.Bool
	api := startSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case strings.Contains(path, "/lost"), strings.Contains(path, "/flaky") && !droppedOnce.Swap(true):
			panic(http.ErrAbortHandler)
		case strings.Contains(path, "/missing"):
			http.Error(w, "no such invoice", http.StatusNotFound)
		case strings.Contains(path, "/moved"):
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		default:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"total":9007199254740993}`)
		}
	})
	g := gateway.Start(t, fmt.Sprintf(billingSettings, api.URL))
	token := g.Token().Token
	client := mcpclient.Dial(t, g.MCPURL(), token)

	for _, row := range []struct{ name, tool, arguments, request, body string }{
		{"a GET has a query", "get", `{"id":"7","q":"a&b=c"}`, "GET /v1/invoices/7?q=a%26b%3Dc", ""},
		{"a DELETE has a query", "void", `{"id":"7","n":9007199254740993}`, "DELETE /v1/invoices/7?n=9007199254740993", ""},
		{"a POST has a JSON body", "pay", `{"id":"7","n":9007199254740993}`, "POST /v1/invoices/7/pay", `{"n":9007199254740993}`},
		{"a path argument stays one segment", "get", `{"id":"a/b?c#d"}`, "GET /v1/invoices/a%2Fb%3Fc%23d", ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			require.Contains(t, client.For(t).Call("billing_"+row.tool, row.arguments).Text(), `"total":9007199254740993`)
			visit := api.lastVisit(t)
			require.Equal(t, []string{row.request, row.body}, []string{visit.Method + " " + visit.URI, visit.Body})
			require.Equal(t, "Bearer billing-key", visit.Header.Get("Authorization"))
			require.NotContains(t, fmt.Sprint(visit), token)
		})
	}

	t.Run("a GET is a read, and other methods are held unless the settings say otherwise", func(t *testing.T) {
		require.Equal(t, "Fetch one invoice.", client.For(t).Tools()["billing_get"].Get("description").String())
		require.Subset(t, g.For(t).Verbs(), []gateway.Verb{
			{Name: "billing.get", Tool: "billing_get", SideEffect: "read"},
			{Name: "billing.pay", Tool: "billing_pay", SideEffect: "write"},
			{Name: "billing.replace", Tool: "billing_replace", SideEffect: "write", Held: true},
		})
	})
	t.Run("an id that would name another path is refused", func(t *testing.T) {
		before := len(api.visitsTo("/"))
		for _, arguments := range []string{`{}`, `{"id":""}`, `{"id":".."}`, `{"id":"."}`} {
			require.Equal(t, "id", client.For(t).Call("billing_void", arguments).Fails(verb.InvalidArguments).Field)
		}
		require.Len(t, api.visitsTo("/"), before)
	})
	t.Run("the API's refusal reaches the agent", func(t *testing.T) {
		require.Regexp(t, `404.*no such invoice`, client.For(t).Call("billing_get", `{"id":"missing"}`).Fails(verb.BackendError).Message)
	})
	t.Run("the operator's key doesn't follow a redirect elsewhere", func(t *testing.T) {
		client.For(t).Call("billing_get", `{"id":"moved"}`).Failure()
		require.Empty(t, elsewhere.visitsTo("/"))
	})
	t.Run("a write whose reply is lost is not sent again", func(t *testing.T) {
		for _, tool := range []string{"billing_pay", "billing_void"} {
			client.For(t).Call(tool, `{"id":"7"}`).OK() // so that the next one reuses a connection
			for range 2 {
				client.For(t).CallWithKey(tool, `{"id":"lost"}`, tool).Fails(verb.OutcomeUnknown)
			}
		}
		require.Len(t, api.visitsTo("/v1/invoices/lost"), 2)
	})
	t.Run("unless the API deduplicates it, under an id that the gateway made", func(t *testing.T) {
		client.For(t).CallWithKey("careful_pay", `{"id":"flaky"}`, "mine").OK()
		g.For(t).Client().CallWithKey("careful_pay", `{"id":"flaky"}`, "mine").OK()
		var keys []string
		for _, visit := range api.visitsTo("/careful/") {
			keys = append(keys, visit.Header.Get("Idempotency-Key"))
		}
		require.Len(t, keys, 3)
		require.Equal(t, keys[0], keys[1])
		require.NotEqual(t, keys[1], keys[2])
		require.NotContains(t, keys, "mine")
	})
}
