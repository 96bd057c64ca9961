package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestTheEgressGuardIsOnByDefault(t *testing.T) {
	t.Parallel()
	var connections atomic.Int64
	private := httptest.NewUnstartedServer(http.HandlerFunc(answerOK))
	private.Config.ConnState = func(net.Conn, http.ConnState) { connections.Add(1) }
	private.Start()
	t.Cleanup(private.Close)
	_, port, err := net.SplitHostPort(private.Listener.Addr().String())
	require.NoError(t, err)
	g := gateway.Start(t, "profiles: {unheld: {verbs: ['http.*']}}\n")
	client := g.Client("--profile", "unheld")

	for _, origin := range []string{"http://127.0.0.1", "https://127.0.0.1", "https://localhost"} {
		target := origin + ":" + port + "/"
		client.Call("http_get", `{"url":"`+target+`"}`).Fails(verb.EgressDenied)
		client.Call("http_send", `{"method":"POST","url":"`+target+`"}`).Fails(verb.EgressDenied)
	}
	require.Zero(t, connections.Load())
	require.Len(t, g.Audit("--outcome", "denied"), 6)
}

func TestHTTPVerbsReachAnAllowedOrigin(t *testing.T) {
	t.Parallel()
	private := startSite(t, answerOK)
	web := startSite(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/inward":
			http.Redirect(w, r, "/page", http.StatusFound)
		case "/outward":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
		case "/lost":
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(http.StatusTeapot)
			fmt.Fprint(w, "hello")
		}
	})
	g := gateway.Start(t, fmt.Sprintf(`
egress: {allow: [%q]}
approvals: {wait: 0s}
people: {ada: {role: member}}
verbs: {http.send: {min_role: admin}}
profiles: {unheld: {verbs: ["http.*"]}}
`, web.URL))
	client := g.Client("--profile", "unheld")
	send := func(method, path, more string) string {
		return fmt.Sprintf(`{"method":%q,"url":%q%s}`, method, web.URL+path, more)
	}

	t.Run("http.get follows a redirect, gives any status, and is audited", func(t *testing.T) {
		reply := client.For(t).Call("http_get", `{"url":"`+web.URL+`/inward","headers":{"X-Mine":"1"}}`)
		require.JSONEq(t, `{"status":418,"body":"hello"}`, reply.Get("result.structuredContent.{status,body}").Raw, "%s", reply)
		visit := web.lastVisit(t)
		require.Equal(t, []string{"GET", "/page", "1", ""}, []string{visit.Method, visit.URI, visit.Header.Get("X-Mine"), visit.Header.Get("Authorization")})
		require.Equal(t, "ok", g.For(t).Audit("--verb", "http.get")[0].Outcome)
	})
	t.Run("http.send carries any body with its four methods", func(t *testing.T) {
		for _, method := range []string{"POST", "PUT", "PATCH", "DELETE"} {
			client.For(t).Call("http_send", send(method, "/page", `,"body":[{"id":9007199254740993}]`)).OK()
			visit := web.lastVisit(t)
			require.Equal(t, []string{method, `[{"id":9007199254740993}]`}, []string{visit.Method, visit.Body})
		}
	})
	t.Run("neither does the other's job", func(t *testing.T) {
		client.For(t).Call("http_get", send("POST", "/never", "")).Fails(verb.InvalidArguments)
		client.For(t).Call("http_send", send("GET", "/never", "")).Fails(verb.InvalidArguments)
		require.Empty(t, web.visitsTo("/never"))
	})
	t.Run("http.send is held by default, and takes the settings' overrides", func(t *testing.T) {
		g.For(t).Client().Call("http_send", send("POST", "/never", "")).Fails(verb.ApprovalPending)
		g.For(t).Client("--profile", "unheld", "--person", "ada").Call("http_send", send("POST", "/never", "")).Fails(verb.RoleDenied)
		require.Empty(t, web.visitsTo("/never"))
	})
	t.Run("http.send is not repeated when its reply is lost", func(t *testing.T) {
		client.For(t).Call("http_send", send("PUT", "/lost", `,"headers":{"Idempotency-Key":"k"}`)).Fails(verb.OutcomeUnknown)
		require.Len(t, web.visitsTo("/lost"), 1)
	})
	t.Run("the exception covers one origin, also after a redirect", func(t *testing.T) {
		client := client.For(t)
		for _, target := range []string{private.URL, strings.Replace(private.URL, "http://127.0.0.1", "https://localhost", 1)} {
			client.Call("http_get", `{"url":"`+target+`"}`).Fails(verb.EgressDenied)
			client.Call("http_get", `{"url":"`+web.URL+`/outward?to=`+target+`"}`).Fails(verb.EgressDenied)
		}
		client.Call("http_send", send("POST", "/outward?to="+private.URL, ""))
		require.Len(t, web.visitsTo("/outward"), 3)
		require.Empty(t, private.visitsTo("/"))
	})
}
