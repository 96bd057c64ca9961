package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestACallMustPassItsCeilingAndTodaysSettings(t *testing.T) {
	t.Parallel()
	tools := []upstream.Tool{upstream.Read("order", upstream.Echo), upstream.Write("note", upstream.Echo)}
	server := upstream.New(t, tools...)
	g, _ := startBehind(t, server, "")
	reloadWith := func(t *testing.T, settings string) testkit.Output {
		return g.For(t).Reload(behindAs("shop", server.OverHTTP()) + "approvals: {wait: 0s}\n" + settings)
	}
	admit := func(t *testing.T, settings string, flags ...string) (gateway.Token, *mcpclient.Raw) {
		reloadWith(t, settings)
		token := g.For(t).Token(flags...)
		return token, mcpclient.Dial(t, g.MCPURL(), token.Token)
	}

	t.Run("a grown profile is pointed out, and reaches a token only by refresh", func(t *testing.T) {
		token, client := admit(t, "profiles: {p: {verbs: [shop.order]}}", "--profile", "p")
		require.False(t, tokenRowOf(t, g, token.ID).ProfileGrown)

		output := reloadWith(t, "profiles: {p: {verbs: [shop.order, shop.note]}}")
		require.Contains(t, output.Stdout+output.Stderr, token.ID)
		row := tokenRowOf(t, g, token.ID)
		require.True(t, row.ProfileGrown)
		require.Equal(t, []string{"shop.note"}, row.Gains)
		require.Contains(t, g.For(t).MustRun("token", "list").String(), "refresh")
		require.NotContains(t, client.Tools(), "shop_note")
		require.Equal(t, -32602, client.Call("shop_note", `{}`).RPCCode())

		stream := client.Listen()
		g.For(t).MustRun("token", "refresh", token.ID)
		require.Equal(t, "notifications/tools/list_changed", testkit.Receive(t, "a notice", stream).Get("method").String())
		client.Call("shop_note", `{}`).OK()
		require.False(t, tokenRowOf(t, g, token.ID).ProfileGrown)
	})
	t.Run("a narrowed profile holds from the next call", func(t *testing.T) {
		_, client := admit(t, `profiles: {p: {verbs: ["shop.*"]}}`, "--profile", "p")
		client.Call("shop_note", `{}`).OK()
		stream := client.Listen()

		reloadWith(t, "profiles: {p: {verbs: [shop.order]}}")
		require.Equal(t, -32602, client.Call("shop_note", `{}`).RPCCode())
		require.Equal(t, []string{"shop_order"}, toolsWithPrefix(client.Tools(), "shop_"))
		require.Equal(t, "notifications/tools/list_changed", testkit.Receive(t, "a notice", stream).Get("method").String())

		reloadWith(t, "")
		require.Equal(t, -32602, client.Call("shop_order", `{}`).RPCCode(), "its profile is gone")
	})
	t.Run("a hold in either of them holds", func(t *testing.T) {
		const held, free = `profiles: {p: {verbs: ["shop.*"], approve: [shop.note]}}`, `profiles: {p: {verbs: ["shop.*"]}}`
		_, admittedHeld := admit(t, held, "--profile", "p")
		_, admittedFree := admit(t, free, "--profile", "p")
		admittedHeld.Call("shop_note", `{}`).Fails(verb.ApprovalPending)
		admittedFree.Call("shop_note", `{}`).OK()

		reloadWith(t, held)
		admittedFree.Call("shop_note", `{}`).Fails(verb.ApprovalPending)
	})
	t.Run("a lowered role holds from the next call", func(t *testing.T) {
		_, client := admit(t, "people: {ada: {role: member}}", "--person", "ada")
		client.Call("shop_order", `{}`).OK()
		before := len(server.Calls("order"))

		reloadWith(t, "people: {ada: {role: allowlisted}}")
		client.Call("shop_order", `{}`).Fails(verb.RoleDenied)
		for _, settings := range []string{"people: {ada: {role: blocked}}", ""} {
			reloadWith(t, settings)
			client.Call("shop_order", `{}`).Fails(verb.RoleDenied)
			client.Call("thread_read", `{}`).Fails(verb.RoleDenied)
		}
		require.Len(t, server.Calls("order"), before)
	})
	t.Run("its selectors are read against the live catalog", func(t *testing.T) {
		_, client := admit(t, `profiles: {p: {verbs: ["shop.*"]}}`, "--profile", "p")
		server.SetTools(append(tools, upstream.Read("stock", upstream.Echo))...)
		awaitListed(t, client, "shop_stock")
		client.Call("shop_stock", `{}`).OK()
	})
}
