package e2e

import (
	"fmt"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestAnHTTPUpstreamIsPooledAndReconnected(t *testing.T) {
	t.Parallel()
	count, echo := upstream.Write("count", upstream.Count), upstream.Read("echo", upstream.Echo)
	server := upstream.New(t, count, echo)
	g := gateway.Start(t, behindAs("shop", fmt.Sprintf(`{url: %q, headers: {Authorization: Bearer shop-key}}`, server.URL)))
	token := g.Token().Token
	client := mcpclient.Dial(t, g.MCPURL(), token)
	awaitListed(t, client, "shop_count")

	t.Run("callers share a session", func(t *testing.T) {
		require.Equal(t, "1", client.For(t).Call("shop_count", `{}`).Text())
		require.Equal(t, "2", g.For(t).Client().Call("shop_count", `{}`).Text())
	})
	t.Run("it gets the operator's headers and nothing of the caller's", func(t *testing.T) {
		client.For(t).With("Cookie", "id="+token).With("X-Forwarded-Token", token).Call("shop_echo", `{}`).OK()
		for _, request := range server.Ledger() {
			require.Equal(t, "Bearer shop-key", request.Header.Get("Authorization"))
			require.NotContains(t, fmt.Sprint(request.Header, request.Message), token)
		}
	})
	t.Run("the next call works when it answers 404 to its old session", func(t *testing.T) {
		before := len(server.Calls("count"))
		server.ForgetSessions()
		require.Equal(t, "1", client.For(t).Call("shop_count", `{}`).Text())
		require.Len(t, server.Calls("count"), before+1)
	})
	t.Run("the next call works after it restarts", func(t *testing.T) {
		server.Restart()
		client.For(t).Call("shop_echo", `{}`).OK()
	})
	t.Run("a read works when the restart cuts its connection", func(t *testing.T) {
		var restarted atomic.Bool
		server.SetTools(count, echo, upstream.Read("cut", func(call *upstream.Request) upstream.Reply {
			if restarted.Swap(true) {
				return upstream.Echo(call)
			}
			server.ForgetSessions()
			return upstream.Drop(call)
		}))
		awaitListed(t, client.For(t), "shop_cut")
		client.For(t).Call("shop_cut", `{}`).OK()
	})
	t.Run("while it is down a write is unavailable, and its key stays free", func(t *testing.T) {
		client := client.For(t)
		server.Stop()
		client.Call("shop_echo", `{}`).Failure() // a write on a dead connection would be unknown
		testkit.Await(t, "it to be failing", func() bool { return upstreamRowOf(t, g, "shop").Health == "failing" })
		require.True(t, client.CallWithKey("shop_count", `{}`, "k").Fails(verb.Unavailable).Retryable)
		server.Start()
		testkit.Await(t, "the write to pass", func() bool { return !client.CallWithKey("shop_count", `{}`, "k").Result().IsError })
	})
}
