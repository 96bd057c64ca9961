package mcpupstream_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/backends/mcpupstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

type reply = func(http.ResponseWriter, *http.Request, gjson.Result)

func replyWith(status int, member string) reply {
	return func(w http.ResponseWriter, _ *http.Request, request gjson.Result) { answer(w, status, request, member) }
}

func bareStatus(status int) reply {
	return func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		w.Header().Set("Location", "/elsewhere")
		http.Error(w, "marker "+r.Header.Get("Authorization"), status)
	}
}

func events(stream string) reply {
	return func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, stream)
	}
}

func TestToolsAndResultsPassThrough(t *testing.T) {
	const (
		tool       = `{"name":"a.b","x-new":1,"inputSchema":{"definitions":{"A":{"maximum":9007199254740993}},"$ref":"#/definitions/A"}}`
		item       = `{"type":"hologram","id":9007199254740993,"text":"<&>"}`
		structured = `{"id":9007199254740993,"n":1.50}`
	)
	handler := intercept(peerHandler(newPeer(), nil), "tools/list", replyWith(200, `"result":{"tools":[`+tool+`]}`))
	handler = intercept(handler, "tools/call", replyWith(200, `"result":{"content":[`+item+`],"structuredContent":`+structured+`,"isError":true,
		"_meta":{"own":9007199254740993,"gatehouse\/replay":true,"io.modelcontextprotocol/serverInfo":{}}}`))
	w := start(t, serve(t, handler))
	require.Equal(t, tool, string((<-w.lists)[0]))
	result, err := w.Call(t.Context(), write("a.b", `{}`))
	require.NoError(t, err)
	encoded, err := verb.Encode(result)
	require.NoError(t, err)
	require.Equal(t, `{"content":[`+item+`],"structuredContent":`+structured+`,"isError":true,"_meta":{"own":9007199254740993}}`, string(encoded))
}

func TestWhatBecomesOfACall(t *testing.T) {
	const rpcError = `"error":{"code":-32000,"message":"marker secret-header"}`
	type fate struct {
		code  verb.Code
		sends int32
	}
	lost := [2]fate{{verb.OutcomeUnknown, 1}, {verb.Unavailable, 2}}
	turnedAway := [2]fate{{verb.BackendError, 1}, {verb.Unavailable, 1}}
	failed := [2]fate{{verb.BackendError, 1}, {verb.BackendError, 1}}
	for name, tc := range map[string]struct {
		reply reply
		want  [2]fate // of a write, and of a read
	}{
		"connection dropped":  {func(http.ResponseWriter, *http.Request, gjson.Result) { panic(http.ErrAbortHandler) }, lost},
		"stream ends":         {events(": nothing\n\n"), lost},
		"resumption gets 404": {events("id: 1\nretry: 1\ndata:\n\n"), lost},
		"202":                 {bareStatus(202), lost},
		"500":                 {bareStatus(500), lost},
		"503":                 {bareStatus(503), lost},
		"401":                 {bareStatus(401), turnedAway},
		"403":                 {replyWith(403, rpcError), turnedAway},
		"429":                 {bareStatus(429), turnedAway},
		"404 to any session":  {bareStatus(404), [2]fate{{verb.BackendError, 2}, {verb.Unavailable, 2}}},
		"307":                 {bareStatus(307), failed},
		"400":                 {bareStatus(400), failed},
		"JSON-RPC error":      {replyWith(200, rpcError), failed},
		"the same, with 500":  {replyWith(500, rpcError), failed},
		"input required":      {replyWith(200, `"result":{"resultType":"input_required"}`), failed},
		"not a result":        {replyWith(200, `"result":"marker"`), [2]fate{{verb.OutcomeUnknown, 1}, {verb.BackendError, 1}}},
	} {
		t.Run(name, func(t *testing.T) {
			var sends atomic.Int32
			handler := intercept(peerHandler(newPeer(), nil), "tools/call", func(w http.ResponseWriter, r *http.Request, request gjson.Result) {
				sends.Add(1)
				tc.reply(w, r, request)
			})
			w := start(t, serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Last-Event-ID") != "" {
					http.NotFound(w, r)
				} else {
					handler.ServeHTTP(w, r)
				}
			})))
			for i, want := range tc.want {
				failure := w.fails(t.Context(), mcpupstream.Request{Tool: "echo", Write: i == 0}, want.code)
				require.Equal(t, want.sends, sends.Swap(0))
				require.NotContains(t, fmt.Sprint(failure.Message, failure.Unwrap()), "secret")
				require.NotContains(t, fmt.Sprint(failure.Unwrap()), "marker")
			}
		})
	}
}

// restartable is a server whose handler can be replaced. Nil means that it is down.
type restartable struct{ handler atomic.Pointer[http.Handler] }

func (s *restartable) become(handler http.Handler) { s.handler.Store(&handler) }

func (s *restartable) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	handler := *s.handler.Load()
	if handler == nil {
		panic(http.ErrAbortHandler)
	}
	handler.ServeHTTP(w, r)
}

// withoutStream leaves a call as the only way to learn of a restart.
func withoutStream(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			w.WriteHeader(http.StatusMethodNotAllowed)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func TestCallsWorkAfterARestart(t *testing.T) {
	var server restartable
	server.become(peerHandler(newPeer(), nil))
	w := start(t, serve(t, withoutStream(&server)))
	require.NoError(t, w.Ready(t.Context()))
	server.become(peerHandler(newPeer(), nil))
	checkConcurrentCalls(t, w)
}

func TestAReadWorksAfterARestartThatAnswers400(t *testing.T) {
	var server restartable
	server.become(peerHandler(newPeer(), nil))
	w := start(t, serve(t, withoutStream(&server)))
	require.NoError(t, w.Ready(t.Context()))
	restarted := peerHandler(newPeer(), nil)
	server.become(intercept(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
	}), "initialize", func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
		server.become(restarted)
		restarted.ServeHTTP(w, r)
	}))
	_, err := w.Call(t.Context(), mcpupstream.Request{Tool: "echo"})
	require.NoError(t, err)
}

func TestALostSessionLetsItsCallsFinish(t *testing.T) {
	arrived, release := make(chan struct{}), make(chan struct{})
	var server restartable
	server.become(intercept(peerHandler(newPeer(), nil), "tools/call", func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		close(arrived)
		<-release
		answer(w, 200, request, `"result":{"content":[]}`)
	}))
	w := start(t, serve(t, withoutStream(&server)))
	slow := make(chan error)
	go func() { _, err := w.Call(t.Context(), write("echo", `{}`)); slow <- err }()
	<-arrived
	server.become(peerHandler(newPeer(), nil))
	w.text("echo", `{}`)
	close(release)
	require.NoError(t, <-slow)
}

func TestGoingDownAndComingBackAreNoticedWithoutACall(t *testing.T) {
	for _, modern := range []bool{false, true} {
		t.Run(fmt.Sprint("modern=", modern), func(t *testing.T) {
			peerWith := func(tool string) http.Handler {
				peer := newPeer()
				addTool(peer, tool, echo)
				if modern {
					return modernOnly(peer)
				}
				return peerHandler(peer, nil)
			}
			var server restartable
			server.become(peerWith("before"))
			listener := httptest.NewServer(&server)
			t.Cleanup(listener.Close)
			w := start(t, mcpupstream.Settings{URL: listener.URL})
			w.text("grow", `{}`)
			w.awaitTool("grown")

			server.become(nil)
			listener.CloseClientConnections()
			require.Error(t, w.awaitFailure())
			w.fails(t.Context(), write("echo", `{}`), verb.Unavailable)

			server.become(peerWith("after"))
			w.awaitTool("after")
			require.Equal(t, `{}`, w.text("after", `{}`))
		})
	}
}

func TestFailedConnections(t *testing.T) {
	stopped := httptest.NewServer(nil)
	stopped.Close()
	peer := peerHandler(newPeer(), nil)
	drop := func(http.ResponseWriter, *http.Request, gjson.Result) { panic(http.ErrAbortHandler) }
	for want, settings := range map[string]mcpupstream.Settings{
		"connection refused":    {URL: "http://me:secret@" + stopped.Listener.Addr().String() + "?secret"},
		"401 Unauthorized":      serve(t, intercept(peer, "initialize", bareStatus(401))),
		"redirects to":          serve(t, intercept(peer, "initialize", bareStatus(307))),
		"closed the connection": serve(t, intercept(peer, "notifications/initialized", drop)),
		"circle":                serve(t, intercept(peer, "tools/list", replyWith(200, `"result":{"tools":[],"nextCursor":"again"}`))),
	} {
		w := start(t, settings)
		w.fails(t.Context(), write("echo", `{}`), verb.Unavailable)
		health := <-w.health
		require.ErrorContains(t, health, want)
		require.NotContains(t, health.Error(), "secret")
		require.Empty(t, w.lists)
		w.Close()
	}
}

func TestAHangingServerHoldsNobodyUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	left := make(chan struct{})
	w := start(t, serve(t, intercept(nil, "initialize", func(_ http.ResponseWriter, r *http.Request, _ gjson.Result) {
		cancel()
		<-r.Context().Done()
		close(left)
	})))
	w.fails(ctx, write("echo", `{}`), verb.Unavailable)
	w.Close()
	<-left
	require.Empty(t, w.health)
}

func TestConnectionsAreReusedAndClosed(t *testing.T) {
	const calls = 100
	// Each stream ends only after Call has returned, when mcp-go has let go of it.
	returned, closed := make(chan struct{}), make(chan struct{}, 2*calls)
	var opened atomic.Int32
	server := httptest.NewUnstartedServer(intercept(peerHandler(newPeer(), nil), "tools/call",
		func(w http.ResponseWriter, r *http.Request, request gjson.Result) {
			events(`data: {"jsonrpc":"2.0","id":`+request.Get("id").Raw+`,"result":{"content":[]}}`+"\n\n")(w, r, request)
			w.(http.Flusher).Flush()
			<-returned
		}))
	server.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			opened.Add(1)
		case http.StateClosed:
			closed <- struct{}{}
		}
	}
	server.Start()
	defer server.Close()
	w := start(t, mcpupstream.Settings{URL: server.URL})
	for range calls {
		ctx, cancel := context.WithCancel(t.Context())
		_, err := w.Call(ctx, write("echo", `{}`))
		cancel()
		require.NoError(t, err)
		returned <- struct{}{}
	}
	require.Less(t, opened.Load(), int32(calls/4))
	w.Close()
	for range opened.Load() {
		<-closed
	}
}
