package e2e

import (
	"encoding/base64"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// temporalUIReply is a response whose redirect, if it is one, was not followed.
type temporalUIReply struct {
	status int
	header http.Header
	body   string
}

func askTemporalUI(t *testing.T, token, method, address, body string) temporalUIReply {
	t.Helper()
	request, err := http.NewRequestWithContext(testkit.Context(t), method, address, strings.NewReader(body))
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return temporalUIReply{response.StatusCode, response.Header, string(content)}
}

func workflowURLOf(g *gateway.Gateway, approvalID string) string {
	return gateway.JSON[struct {
		WorkflowURL string `json:"workflow_url"`
	}](g, "approvals", "show", approvalID).WorkflowURL
}

// startWithPendingApproval serves a shop, and these further settings.
func startWithPendingApproval(t *testing.T, settings string) (r *approvalRig, id string) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo), upstream.Destructive("lose", upstream.Drop))
	r = approvalOneMachine(t).start(shop, approvalShop(shop)+settings)
	agent := r.agent()
	return r, agent.hold("shop_refund", agent.order)
}

func TestTemporalUIIsForOperators(t *testing.T) {
	t.Parallel()
	g := gateway.Start(t, "people: {max: {role: member}, ada: {role: admin}}\n")
	operator := personTokenOf(g, "owner")
	for _, row := range []struct {
		who, token string
		status     int
	}{
		{"an operator, while Temporal may still be starting", operator, http.StatusOK},
		{"nobody", "", http.StatusUnauthorized},
		{"the owner's agent", g.Token().Token, http.StatusUnauthorized},
		{"a member", personTokenOf(g, "max"), http.StatusForbidden},
		{"an admin who is no operator", personTokenOf(g, "ada"), http.StatusForbidden},
	} {
		for _, path := range []string{"/", "/api/v1/namespaces/default/workflows", "/render?content=x", "/favicon.ico"} {
			for _, method := range []string{http.MethodGet, http.MethodHead} {
				require.Equal(t, row.status, askTemporalUI(t, row.token, method, g.URL+"/temporal"+path, "").status, "%s: %s %s", row.who, method, path)
			}
		}
	}

	get := func(path string) temporalUIReply {
		return askTemporalUI(t, operator, http.MethodGet, g.URL+"/temporal"+path, "")
	}
	policy := get("/").header.Get("Content-Security-Policy")
	require.Regexp(t, `script-src 'self'( 'sha256-[^']+')+;`, policy)
	require.Subset(t, strings.Split(policy, "; "), []string{"default-src 'none'", "connect-src 'self'", "frame-ancestors 'none'"})
	require.Contains(t, get("/api/v1/settings").header.Get("Content-Security-Policy"), "sandbox")

	frame := get("/render?content=" + url.QueryEscape("**bold** <link rel=preconnect href=//127.0.0.1:1><script>1</script>"))
	_, shown, _ := strings.Cut(frame.body, "<main>")
	require.Contains(t, shown, "<strong>bold</strong> &lt;link")
	require.NotContains(t, frame.body, "<script")
	require.Regexp(t, `(?m)^default-src 'none';.* sandbox allow-same-origin$`, strings.Join(frame.header.Values("Content-Security-Policy"), "\n"))
}

func TestTemporalUIIsReadOnly(t *testing.T) {
	t.Parallel()
	r, id := startWithPendingApproval(t, "")
	r.awaitWorkflow(id, "pending")
	operator := personTokenOf(r.Gateway, "owner")
	namespace := r.URL + "/temporal/api/v1/namespaces/default"
	workflow := namespace + "/workflows/approval%2F" + id
	details := workflow + "/query/__temporal_workflow_metadata"
	history := func() string {
		reply := askTemporalUI(t, operator, http.MethodGet, workflow+"/history", "")
		require.Equal(t, http.StatusOK, reply.status, reply.body)
		return gjson.Get(reply.body, "history.events.#.eventType").Raw
	}
	before := history()
	require.Contains(t, before, "TIMER_STARTED")

	for _, write := range [][2]string{
		{http.MethodPost, workflow + "/signal/wake"},
		{http.MethodPost, workflow + "/terminate"},
		{http.MethodPost, workflow + "/cancel"},
		{http.MethodPost, workflow + "/reset"},
		{http.MethodPost, workflow + "/update/any"},
		{http.MethodPost, workflow + "/query/__stack_trace"},
		{http.MethodPost, workflow + "/query/__temporal_workflow_metadata/../../terminate"},
		{http.MethodPost, namespace + "/workflows/another"},
		{http.MethodPost, namespace + "/batch-operations/job"},
		{http.MethodDelete, namespace + "/schedules/any"},
		{http.MethodPut, details},
	} {
		reply := askTemporalUI(t, operator, write[0], write[1], `{}`)
		require.Equal(t, http.StatusMethodNotAllowed, reply.status, "%s: %s", write, reply.body)
		require.Contains(t, reply.body, "read-only")
	}

	// A GET is judged too, by the call that it becomes.
	unlisted := askTemporalUI(t, operator, http.MethodGet, namespace+"/activities/any/outcome", "")
	require.Equal(t, http.StatusForbidden, unlisted.status, unlisted.body)
	require.Contains(t, unlisted.body, "read-only")

	// The path names the query, whatever the body says.
	answer := askTemporalUI(t, operator, http.MethodPost, details, `{"query":{"queryType":"__stack_trace"}}`)
	metadata, err := base64.StdEncoding.DecodeString(gjson.Get(answer.body, "queryResult.payloads.0.data").String())
	require.NoError(t, err)
	require.Contains(t, gjson.GetBytes(metadata, "currentDetails").String(), "Waiting for a person", answer.body)

	require.Equal(t, before, history())
	require.Equal(t, http.StatusNotFound, askTemporalUI(t, operator, http.MethodGet, namespace+"/workflows/another", "").status)
	require.Equal(t, "pending", r.Approval(id).State)
}

func TestLinksToTheTemporalUI(t *testing.T) {
	t.Parallel()
	// Nothing listens there: links and redirects need no Temporal.
	outside := "temporal: {address: '" + testkit.FreeAddress(t) + "', namespace: team"
	const page = "/namespaces/team/workflows/approval%2Fx?tab=1"
	for _, row := range []struct {
		name, settings string
		// workflows is where links point, and status and location answer a request for page.
		workflows, location string
		status              int
	}{
		{"embedded", "", "LISTENER/temporal/namespaces/default/workflows", "", http.StatusOK},
		{"embedded, behind a proxy", "public_url: https://gate.example.com/\n", "https://gate.example.com/temporal/namespaces/default/workflows", "", http.StatusOK},
		{"outside", outside + ", ui_url: 'https://ui.example.com/t/'}\n", "https://ui.example.com/t/namespaces/team/workflows", "https://ui.example.com/t" + page, http.StatusFound},
		{"outside, with no UI", outside + "}\n", "", "", http.StatusNotFound},
	} {
		t.Run(row.name, func(t *testing.T) {
			r, id := startWithPendingApproval(t, row.settings)
			reply := askTemporalUI(t, personTokenOf(r.Gateway, "owner"), http.MethodGet, r.URL+"/temporal"+page, "")
			require.Equal(t, row.status, reply.status)
			require.Equal(t, row.location, reply.header.Get("Location"))
			if row.workflows == "" {
				require.Contains(t, reply.body, "temporal.ui_url is not set")
				require.Empty(t, workflowURLOf(r.Gateway, id))
				return
			}
			require.Equal(t, strings.Replace(row.workflows, "LISTENER", r.URL, 1)+"/approval%2F"+id, workflowURLOf(r.Gateway, id))
		})
	}
}
