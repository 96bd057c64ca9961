package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

func TestEveryToolIsCallableUnderANameThatNeverMoves(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long_", 12)
	originals := []string{"a.b", "a_b", "a b", "a-b", "größe", long + "one", long + "two"}
	var tools []upstream.Tool
	for _, name := range originals {
		tools = append(tools, upstream.Read(name, upstream.Always(upstream.Text(name))))
	}
	server, other := upstream.New(t, tools...), upstream.New(t, tools...)
	g, client := startBehind(t, server, "")
	namesByOriginal := func() map[string]string {
		names := map[string]string{}
		for _, name := range toolsWithPrefix(client.Tools(), "shop_") {
			require.Regexp(t, `^[A-Za-z0-9_-]{1,48}$`, name)
			names[client.Call(name, `{}`).Text()] = name
		}
		return names
	}

	first := namesByOriginal()
	require.ElementsMatch(t, originals, slices.Collect(maps.Keys(first)))
	require.Equal(t, []string{"shop_a_b", "shop_a-b"}, []string{first["a_b"], first["a-b"]})

	g.Reload(behindAs("earlier", other.OverHTTP()) + "  shop: {mcp: " + server.OverHTTP() + "}\n")
	awaitListed(t, client, "earlier_a_b")
	require.Equal(t, first, namesByOriginal())

	server.SetTools(tools[6], tools[0])
	testkit.Await(t, "the shorter list", func() bool { return len(toolsWithPrefix(client.Tools(), "shop_")) == 2 })
	require.Equal(t, map[string]string{"a.b": first["a.b"], long + "two": first[long+"two"]}, namesByOriginal())
}

func TestAnUpstreamTakesOverTheBuiltInFamilyOfItsName(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, upstream.Read("get", upstream.Echo), upstream.Read("own", upstream.Echo))
	client := gateway.Start(t, behindAs("http", server.OverHTTP())).Client()
	awaitListed(t, client, "http_own")

	require.Equal(t, []string{"http_get", "http_own"}, toolsWithPrefix(client.Tools(), "http_"))
	require.Equal(t, `{"a":1}`, client.Call("http_get", `{"a":1}`).Text())
}

func TestAnUpstreamsPagesAreListedAsOne(t *testing.T) {
	t.Parallel()
	var tools []upstream.Tool
	for i := range 101 {
		tools = append(tools, upstream.Read(fmt.Sprint("tool", i), upstream.Echo))
	}
	server := upstream.New(t, tools...)
	server.SetPageSize(50)
	_, client := startBehind(t, server, "")

	require.Len(t, toolsWithPrefix(client.Tools(), "shop_"), 101)
	require.False(t, client.Request("tools/list", `{}`).Get("result.nextCursor").Exists())
	client.Call("shop_tool100", `{}`).OK()
}
