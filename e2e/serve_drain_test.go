package e2e

import (
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestDrainLetsRunningCallsFinish(t *testing.T) {
	t.Parallel()
	g := requireOrderlyDrain(t, func(g *gateway.Gateway) { g.MustRun("drain") })

	g.MustRun("drain", "--wait")
	require.Equal(t, http.StatusOK, getRoute(t, g.URL+"/healthz", "").Status)
	status := g.Run("status", "--json")
	require.Equal(t, 1, status.ExitCode)
	require.Equal(t, "false", gjson.Get(status.Stdout, "ready").Raw)
}

func TestSIGTERMLetsRunningCallsFinish(t *testing.T) {
	t.Parallel()
	g := requireOrderlyDrain(t, func(g *gateway.Gateway) { require.NoError(t, g.Server.Signal(syscall.SIGTERM)) })

	code, err := g.Server.Wait(testkit.Context(t))
	require.NoError(t, err)
	require.Zero(t, code)
}

// requireOrderlyDrain has begin start a drain while one call runs, one waits
// for a person and an event stream is open.
func requireOrderlyDrain(t *testing.T, begin func(*gateway.Gateway)) *gateway.Gateway {
	gate := upstream.NewGate()
	server := upstream.New(t, upstream.Write("slow", gate.Hold(upstream.Always(upstream.Text("done")))), upstream.Destructive("refund", upstream.Echo))
	g, client := startBehind(t, server, "approvals: {wait: 55s}\n")
	stream := client.Listen()
	waiting := client.StartCall("shop_refund", `{}`)
	approval := g.AwaitPending()
	running := client.StartCall("shop_slow", `{}`)
	server.AwaitCalls("slow", 1)

	begin(g)
	require.Equal(t, approval.ID, waiting.Wait().Fails(verb.ApprovalPending).ApprovalID)
	testkit.Await(t, "the event stream to end", func() bool { return !testkit.Receive(t, "the event stream to end", stream).Exists() })
	require.Equal(t, http.StatusServiceUnavailable, getRoute(t, g.URL+"/readyz", "").Status)
	require.Equal(t, http.StatusServiceUnavailable, client.Call("shop_slow", `{}`).Status)

	gate.Release()
	require.Equal(t, "done", running.Wait().Text())
	require.Len(t, server.Calls("slow"), 1)
	return g
}

func TestSIGTERMGivesUpOnACallThatNeverEnds(t *testing.T) {
	server := upstream.New(t, upstream.Write("stuck", upstream.NewGate().Hold(upstream.Echo)))
	g, client := startBehind(t, server, "    timeout: 1h\n")
	client.StartCall("shop_stuck", `{}`)
	server.AwaitCalls("stuck", 1)
	require.NoError(t, g.Server.Signal(syscall.SIGTERM))
	t.Parallel() // only now, so that the 30 s pass while other tests run

	_, err := g.Server.Wait(testkit.Context(t))
	require.NoError(t, err)
	g.Serve()
	require.Equal(t, "unknown", g.Audit("--verb", "shop.stuck")[0].Outcome)
	require.Len(t, server.Calls("stuck"), 1)
}
