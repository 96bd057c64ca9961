package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestAnOperationKeyMakesAWriteHappenOnce(t *testing.T) {
	t.Parallel()
	gate := upstream.NewGate()
	server := upstream.New(t,
		upstream.Write("count", upstream.Count),
		upstream.Write("other", upstream.Echo),
		upstream.Write("slow", gate.Hold(upstream.Echo)),
		upstream.Write("lost", upstream.Drop),
		upstream.Write("late", upstream.NewGate().Hold(upstream.Echo)),
		upstream.Write("failing", upstream.Always(upstream.ErrorText("declined"))),
		writeWithArguments("notify", "to"))
	g, client := startBehind(t, server, "    verbs: {notify: {recipients: {to: email}}, late: {timeout: 2s}}\nrecipients: ['email:*@example.com']\n")
	first := client.CallWithKey("shop_count", `{"a":1,"b":2}`, "first").Text()

	t.Run("the same call replays the first receipt, by either route", func(t *testing.T) {
		client := client.For(t)
		require.Equal(t, first, client.CallWithKey("shop_count", `{ "b":2, "a":1 }`, "first").Text())
		require.Equal(t, first, client.Call("call_tool", `{"name":"shop.count","arguments":{"a":1,"b":2},"operation_key":"first"}`).Text())
		require.Len(t, server.Calls("count"), 1)
	})
	t.Run("other arguments or another verb are a conflict", func(t *testing.T) {
		client.For(t).CallWithKey("shop_count", `{"a":1,"b":3}`, "first").Fails(verb.Conflict)
		client.For(t).CallWithKey("shop_other", `{"a":1,"b":2}`, "first").Fails(verb.Conflict)
		require.Len(t, server.Requests("tools/call"), 1)
	})
	t.Run("a new key, no key or another caller writes again", func(t *testing.T) {
		require.Equal(t, []string{"2", "3", "4"}, []string{
			client.For(t).CallWithKey("shop_count", `{"a":1,"b":2}`, "second").Text(),
			client.For(t).Call("shop_count", `{"a":1,"b":2}`).Text(),
			g.For(t).Client().CallWithKey("shop_count", `{"a":1,"b":2}`, "first").Text(),
		})
	})
	t.Run("a key has 1 to 128 bytes", func(t *testing.T) {
		client := client.For(t)
		for _, key := range []string{"", strings.Repeat("k", 129), strings.Repeat("é", 65)} {
			client.CallWithKey("shop_other", `{}`, key).Fails(verb.InvalidArguments)
		}
		require.Empty(t, server.Calls("other"))
		client.CallWithKey("shop_other", `{}`, strings.Repeat("k", 128)).OK()
	})
	t.Run("a refusal releases the key", func(t *testing.T) {
		client.For(t).CallWithKey("shop_notify", `{"to":"x@outside.test"}`, "mail").Fails(verb.RecipientDenied)
		client.For(t).CallWithKey("shop_notify", `{"to":"x@example.com"}`, "mail").OK()
	})
	t.Run("the backend's error is replayed too", func(t *testing.T) {
		for range 2 {
			result := client.For(t).CallWithKey("shop_failing", `{}`, "failing").Result()
			require.True(t, result.IsError)
			require.Equal(t, []string{"declined"}, result.Texts())
		}
		require.Len(t, server.Calls("failing"), 1)
	})
	t.Run("calls at the same moment make one write", func(t *testing.T) {
		client := client.For(t)
		var calls []*mcpclient.Pending
		for range 8 {
			calls = append(calls, client.StartCall("call_tool", `{"name":"shop_slow","arguments":{"n":1},"operation_key":"race"}`))
		}
		server.AwaitCalls("slow", 1)
		gate.Release()
		for _, call := range calls {
			require.Equal(t, `{"n":1}`, call.Wait().Text())
		}
		require.Len(t, server.Calls("slow"), 1)
	})
	for tool, name := range map[string]string{"lost": "a lost reply", "late": "a time-out"} {
		t.Run(name+" is outcome_unknown, and a retry writes nothing", func(t *testing.T) {
			for range 2 {
				require.False(t, client.For(t).CallWithKey("shop_"+tool, `{}`, tool).Fails(verb.OutcomeUnknown).Retryable)
			}
			require.Len(t, server.AwaitCalls(tool, 1), 1)
			require.NotEmpty(t, g.For(t).Audit("--verb", "shop."+tool, "--outcome", "unknown"))
		})
	}
}

func TestAWriteThatIsCutShortByACrashStaysUnknown(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, upstream.Write("stuck", upstream.NewGate().Hold(upstream.Echo)), upstream.Write("count", upstream.Count))
	g, _ := startBehind(t, server, "")
	token := g.Token().Token
	client := mcpclient.Dial(t, g.MCPURL(), token)
	client.CallWithKey("shop_count", `{}`, "done").OK()
	client.StartCall("call_tool", `{"name":"shop_stuck","arguments":{},"operation_key":"cut"}`)
	server.AwaitCalls("stuck", 1)
	intent := g.Audit("--verb", "shop.stuck")
	require.Len(t, intent, 1)
	require.Equal(t, "running", intent[0].Outcome)

	g.Restart()
	after := g.Audit("--verb", "shop.stuck")
	require.Len(t, after, 1)
	require.Equal(t, []string{intent[0].ID, "unknown"}, []string{after[0].ID, after[0].Outcome})

	client = mcpclient.Dial(t, g.MCPURL(), token)
	awaitListed(t, client, "shop_stuck")
	client.CallWithKey("shop_stuck", `{}`, "cut").Fails(verb.OutcomeUnknown)
	require.Equal(t, "1", client.CallWithKey("shop_count", `{}`, "done").Text())
	require.Len(t, server.Requests("tools/call"), 2)
}
