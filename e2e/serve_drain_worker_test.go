package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestADrainCountsAndWaitsForAnApprovedCall(t *testing.T) {
	t.Parallel()
	gate := upstream.NewGate()
	shop := upstream.New(t, upstream.Destructive("refund", gate.Hold(upstream.Count)))
	g := gateway.Start(t, "approvals: {wait: 0s}\nupstreams: {shop: {mcp: "+shop.OverHTTP()+"}}")
	g.AwaitVerbs("shop.refund")
	id := g.Client().Call("shop_refund", "{}").Fails(verb.ApprovalPending).ApprovalID
	g.MustRun("approvals", "approve", id)
	shop.AwaitCalls("refund", 1)

	require.Contains(t, g.MustRun("drain").Stdout, "1 calls still running")
	drained := testkit.Background(t, g.Command("drain", "--wait"))
	gate.Release()
	require.Contains(t, drained().Stdout, "0 calls still running")
	g.Restart()
	require.Equal(t, "applied", g.Approval(id).State)
}
