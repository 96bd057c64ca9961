package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// upstreamRow is a row of `upstreams list`.
type upstreamRow struct {
	Name, Health, Error string
	Changed             []struct{ Verb string }
	Withheld            []struct{ Verb, Reason string }
}

func upstreamRowOf(t *testing.T, g *gateway.Gateway, name string) upstreamRow {
	t.Helper()
	rows := gateway.JSON[[]upstreamRow](g.For(t), "upstreams", "list")
	i := slices.IndexFunc(rows, func(row upstreamRow) bool { return row.Name == name })
	require.NotEqual(t, -1, i, "%s is not listed", name)
	return rows[i]
}

func TestSickUpstreamsHoldNobodyUpAndJoinWhenTheyRecover(t *testing.T) {
	t.Parallel()
	echo := upstream.Read("echo", upstream.Echo)
	healthy, refusing, hanging := upstream.New(t, echo), upstream.New(t, echo), upstream.New(t, echo)
	refusing.Stop()
	stall := hanging.Stall()
	g := gateway.Start(t, fmt.Sprintf("upstreams:\n  hanging: {mcp: %s}\n  healthy: {mcp: %s}\n  refusing: {mcp: %s}\n  absent: {mcp: {command: [./absent]}}\n",
		hanging.OverHTTP(), healthy.OverHTTP(), refusing.OverHTTP()))
	client := g.Client()

	awaitListed(t, client, "healthy_echo")
	client.Call("healthy_echo", `{}`).OK()
	require.NotContains(t, client.Tools(), "hanging_echo")
	for _, name := range []string{"refusing", "absent"} {
		testkit.Await(t, name+" to be failing", func() bool {
			row := upstreamRowOf(t, g, name)
			return row.Health == "failing" && row.Error != ""
		})
	}

	refusing.Start()
	stall.Release()
	awaitListed(t, client, "refusing_echo", "hanging_echo")
	client.Call("refusing_echo", `{}`).OK()
	client.Call("hanging_echo", `{}`).OK()
	require.Equal(t, "healthy", upstreamRowOf(t, g, "refusing").Health)
}

func TestAStdioUpstreamIsOneProcessThatIsFollowedAndRestarted(t *testing.T) {
	t.Parallel()
	count, crash := upstream.Write("count", upstream.Count), upstream.Write("crash", upstream.Drop)
	server := upstream.New(t, count, crash, upstream.Read("old", upstream.Echo))
	g := gateway.Start(t, behindAs("shop", server.OverStdio()))
	client := g.Client()
	awaitListed(t, client, "shop_count")
	require.Equal(t, "1", client.Call("shop_count", `{}`).Text())
	require.Equal(t, "2", g.Client().Call("shop_count", `{}`).Text())

	server.SetTools(count, crash, upstream.Read("new", upstream.Echo))
	awaitListed(t, client, "shop_new")
	require.Equal(t, -32602, client.Call("shop_old", `{}`).RPCCode())

	client.Call("shop_crash", `{}`).Fails(verb.OutcomeUnknown)
	testkit.Await(t, "a new process", func() bool { return !client.Call("shop_new", `{}`).Result().IsError })
	require.Equal(t, "1", client.Call("shop_count", `{}`).Text())
	require.Len(t, server.Calls("crash"), 1)

	g.Kill()
	testkit.Await(t, "the process to end with the gateway", func() bool { return len(server.Sessions()) == 0 })
}
