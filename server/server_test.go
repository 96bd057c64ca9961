package server

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/inprocess"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func start(t *testing.T, settings string) *Server {
	listener, err := Listen("127.0.0.1:0", 0)
	require.NoError(t, err)
	s := New(inprocess.Open(t, settings), listener)
	served := make(chan error)
	go func() { served <- s.Serve() }()
	t.Cleanup(func() {
		require.NoError(t, s.Shutdown())
		require.NoError(t, <-served)
	})
	return s
}

func (s *Server) agent(t *testing.T) *mcpclient.Raw {
	_, token := inprocess.Token(t, s.gateway, access.Admission{})
	return mcpclient.Dial(t, s.identity.URL+"/mcp", token)
}

func TestACallThatOutlastsADrainIsCutShortAndRecordedAsUnknown(t *testing.T) {
	gate := upstream.NewGate()
	defer gate.Release()
	shop := upstream.New(t, upstream.Write("slow", gate.Hold(upstream.Count)))
	s := start(t, "upstreams: {shop: {mcp: "+shop.OverHTTP()+"}}")
	agent := s.agent(t)
	slow := agent.StartCall("shop_slow", "{}")
	shop.AwaitCalls("slow", 1)

	testkit.Receive(t, "the end of the drain", s.drain.start(0))
	slow.Wait().Fails(verb.OutcomeUnknown)
	rows, err := s.gateway.Store.Executions(t.Context(), config.DefaultWorkspace, model.ExecutionFilter{Verb: "shop.slow"})
	require.NoError(t, err)
	require.Equal(t, model.OutcomeUnknown, rows[0].Outcome)
	require.Equal(t, http.StatusServiceUnavailable, agent.Call("capabilities", "{}").Status)
}

func TestClientsThatCallAndListenAtOnceEachGetTheirOwn(t *testing.T) {
	get := upstream.Read("get", func(call *upstream.Request) upstream.Reply {
		call.Progress(1, 2)
		return upstream.Echo(call)
	})
	shop := upstream.New(t, get)
	s := start(t, "upstreams: {shop: {mcp: "+shop.OverHTTP()+"}}")
	var listened, all sync.WaitGroup
	for i := range 8 {
		agent, mine := s.agent(t), `{"who":"`+strings.Repeat("x", i)+`"}`
		require.Contains(t, agent.Tools(), "shop_get")
		notices := agent.Listen()
		listened.Go(func() { assert.Equal(t, "notifications/tools/list_changed", (<-notices).Get("method").Str) })
		all.Go(func() {
			for range 10 {
				reply, err := agent.Send(t.Context(), http.MethodPost, agent.Message("tools/call", `{"name":"shop_get","arguments":`+mine+`,"_meta":{"progressToken":1}}`))
				if assert.NoError(t, err) {
					assert.Equal(t, mine, reply.Get("result.structuredContent").Raw)
				}
			}
		})
	}
	shop.SetTools(get, upstream.Read("more", upstream.Echo))
	all.Wait()
	listened.Wait()
}

func TestTheLimiterForgetsIdleBindingsButNotThoseAtTheirLimit(t *testing.T) {
	var l limiter
	_, over := l.admit("busy", config.Limits{ConcurrentCalls: 1}, false)
	require.Empty(t, over)
	for i := range 1000 {
		release, over := l.admit(strings.Repeat("b", i), config.Limits{ConcurrentCalls: 1}, false)
		require.Empty(t, over)
		release()
	}
	require.Less(t, len(l.bindings), 100)
	_, over = l.admit("busy", config.Limits{ConcurrentCalls: 1}, false)
	require.Contains(t, over, "limits.concurrent_calls")
}
