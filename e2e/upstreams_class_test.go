package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestAnUpstreamCanTightenAToolsClassButNotLoosenIt(t *testing.T) {
	t.Parallel()
	bare := func(name string) upstream.Tool {
		return upstream.Tool{Definition: `{"name":"` + name + `","inputSchema":{"type":"object"}}`, Handle: upstream.Echo}
	}
	server := upstream.New(t, bare("bare"), bare("overridden"), upstream.Read("tightens", upstream.Echo), upstream.Destructive("loosens", upstream.Echo))
	g, client := startBehind(t, server, "    verbs: {overridden: {side_effect: read}}\napprovals: {wait: 0s}\n")
	reader := g.Client("--profile", "readonly")

	require.Subset(t, g.Verbs(), []gateway.Verb{
		{Name: "shop.bare", Tool: "shop_bare", SideEffect: "write", Held: true},
		{Name: "shop.overridden", Tool: "shop_overridden", SideEffect: "read"},
		{Name: "shop.tightens", Tool: "shop_tightens", SideEffect: "read"},
		{Name: "shop.loosens", Tool: "shop_loosens", SideEffect: "write", Held: true},
	})
	reader.Call("shop_tightens", `{}`).OK()

	// A tool that leaves and comes back is not seen for the first time.
	server.SetTools(bare("overridden"), upstream.Destructive("tightens", upstream.Echo), bare("second"))
	awaitListed(t, client, "shop_second")
	server.SetTools(bare("overridden"), upstream.Destructive("tightens", upstream.Echo), upstream.Read("loosens", upstream.Echo))
	awaitListed(t, client, "shop_loosens")
	requireBothHeld := func() {
		client.Call("shop_tightens", `{}`).Fails(verb.ApprovalPending)
		client.Call("shop_loosens", `{}`).Fails(verb.ApprovalPending)
		require.False(t, client.Tools()["shop_loosens"].Get("annotations.readOnlyHint").Bool())
		require.Equal(t, []string{"shop_overridden"}, toolsWithPrefix(reader.Tools(), "shop_"))
		require.Equal(t, []struct{ Verb string }{{"shop.loosens"}}, upstreamRowOf(t, g, "shop").Changed)
	}
	requireBothHeld()

	g.Restart()
	client, reader = g.Client(), g.Client("--profile", "readonly")
	awaitListed(t, client, "shop_loosens")
	requireBothHeld()

	g.MustRun("upstreams", "accept", "shop")
	reader.Call("shop_loosens", `{}`).OK()
	require.Empty(t, upstreamRowOf(t, g, "shop").Changed)
	require.Len(t, server.Calls("loosens"), 1)
}
