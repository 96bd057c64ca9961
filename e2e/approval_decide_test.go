package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// In the workspace patient, a held call waits for its outcome.
const approvalDecisionSettings = `
limits: {pending_approvals: 2}
people: {lead: {role: member}, sam: {role: member}}
upstreams: {shop: {mcp: %[1]s}}
profiles:
  led: {verbs: ["*"], approve: [shop.refund], policy: leads}
  hopeless: {verbs: ["*"], approve: [shop.refund], policy: none}
approvals:
  wait: 0s
  policies: {leads: {approvers: [lead]}}
workspaces:
  patient:
    upstreams: {shop: {mcp: %[1]s}}
    profiles:
      brief: {verbs: ["*"], approve: [shop.refund], policy: brief}
    approvals:
      wait: 55s
      policies: {brief: {ttl: 1s}}
`

func approvalDecisions(t *testing.T, size approvalSize) {
	shop := upstream.New(t,
		upstream.Destructive("refund", upstream.Echo),
		upstream.Destructive("void", upstream.Always(upstream.ErrorText("the card is closed"))))
	r := size(t).start(shop, fmt.Sprintf(approvalDecisionSettings, shop.OverHTTP()))
	testkit.Await(t, "the shop in the second workspace", func() bool {
		return strings.Contains(r.MustRun("verbs", "--workspace", "patient").Stdout, "shop.refund")
	})

	r.run("a held call answers approval_pending and runs after the yes", approvalPendingThenApplied)
	r.run("a quick yes gives the call its real result", approvalQuickYes)
	r.run("a quick no gives the call its reason", approvalQuickNo)
	r.run("a denial's reason reaches the agent later too", approvalDenied)
	r.run("the backend's own error is the result", approvalBackendError)
	r.run("it expires when nobody decides", approvalExpires)
	r.run("revoking the token withdraws it", approvalWithdrawn)
	r.run("only the policy's approvers decide", approvalOnlyApprovers)
	r.run("an agent's token never decides", approvalNeverAnAgent)
	r.run("only its caller can ask after it", approvalBelongsToItsCaller)
	r.run("with no policy the call is refused", approvalNoPolicy)
	r.run("a binding has only so many pending", approvalPendingLimit)
}

func approvalPendingThenApplied(t *testing.T, r *approvalRig) {
	agent := r.agent("--person", "sam")
	held := agent.Call("shop_refund", agent.order).Fails(verb.ApprovalPending)
	id := held.ApprovalID
	require.False(t, held.Retryable)
	require.False(t, held.Replay)
	require.Contains(t, held.Remedy, "approval_status")
	require.Equal(t, approvalStatus{ApprovalID: id, State: "pending"}, agent.status(id, 0))
	require.Equal(t, []string{"pending"}, agent.posts(id))

	filed := r.Approval(id)
	require.Equal(t, "shop.refund", filed.Verb)
	require.Regexp(t, `^v\d+:`, filed.Digest)
	require.JSONEq(t, agent.order, gjson.GetBytes(filed.Proposal, "arguments").Raw)
	before := r.audit(agent, "shop.refund")
	require.Len(t, before, 1)
	require.Equal(t, "held", before[0].Outcome)
	require.Empty(t, agent.sent())

	r.approve(id)
	require.Equal(t, []string{agent.order}, agent.ends(id, "applied").Result.Texts())
	require.Len(t, agent.sent(), 1)
	require.Equal(t, []string{"pending", "applied"}, agent.posts(id))

	decided := r.Approval(id)
	require.Equal(t, filed.Digest, decided.Digest)
	require.Equal(t, "owner", decided.DecidedBy)
	require.Equal(t, "cli", decided.DecidedVia)
	require.False(t, decided.DecidedAt.IsZero())
	after := r.audit(agent, "shop.refund")
	require.Len(t, after, 1)
	require.Equal(t, before[0].ID, after[0].ID)
	require.Equal(t, []string{"ok", id, "sam", "owner"}, []string{after[0].Outcome, after[0].ApprovalID, after[0].Person, after[0].DecidedBy})

	r.requireNoLongerPending(id)
	require.Len(t, agent.sent(), 1)
}

func (r *approvalRig) requireNoLongerPending(id string, flags ...string) {
	r.t.Helper()
	for _, decision := range []string{"approve", "deny"} {
		output := r.Run(append([]string{"approvals", decision, id}, flags...)...)
		require.Equal(r.t, 1, output.ExitCode, "%s", output)
		require.Contains(r.t, output.Stderr, "no longer pending")
	}
}

// awaitFiling returns the id of the first approval on the agent's thread.
func (a *approvalAgent) awaitFiling() (id string) {
	a.t.Helper()
	testkit.Await(a.t, "an approval to be filed", func() bool {
		id = a.Call("thread_read", `{}`).Get("result.structuredContent.records.0.approval_id").String()
		return id != ""
	})
	return id
}

func approvalQuickYes(t *testing.T, r *approvalRig) {
	agent := r.agent("--workspace", "patient")
	call := agent.StartCall("shop_refund", agent.order)
	r.approve(agent.awaitFiling(), "--workspace", "patient")

	result := call.Wait().OK()
	require.JSONEq(t, agent.order, string(result.StructuredContent))
	require.NotContains(t, result.Meta, approvalReplayMark)
	require.Len(t, agent.sent(), 1)
}

func approvalQuickNo(t *testing.T, r *approvalRig) {
	agent := r.agent("--workspace", "patient")
	call := agent.StartCall("shop_refund", agent.order)
	id := agent.awaitFiling()
	r.MustRun("approvals", "deny", id, "--reason", "refunded by hand", "--workspace", "patient")

	denial := call.Wait().Fails(verb.ApprovalDenied)
	require.Contains(t, denial.Message, "refunded by hand")
	require.Equal(t, id, denial.ApprovalID)
	require.Empty(t, agent.sent())
}

func approvalDenied(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	r.MustRun("approvals", "deny", id, "--reason", "refunded by hand")

	require.Equal(t, "refunded by hand", agent.ends(id, "denied").Reason)
	require.Equal(t, []string{"pending", "denied"}, agent.posts(id))
	entry := r.audit(agent, "shop.refund")[0]
	require.Equal(t, []string{"denied", "approval_denied", "owner"}, []string{entry.Outcome, entry.Code, entry.DecidedBy})
	r.requireNoLongerPending(id)
	r.awaitWorkflow(id, "denied")
	require.Empty(t, agent.sent())
}

func approvalBackendError(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("shop_void", agent.order)
	r.approve(id)

	result := agent.ends(id, "failed").Result
	require.True(t, result.IsError)
	require.Equal(t, []string{"the card is closed"}, result.Texts())
	require.Equal(t, "error", r.audit(agent, "shop.void")[0].Outcome)
	require.Len(t, agent.sent(), 1)
}

func approvalExpires(t *testing.T, r *approvalRig) {
	agent := r.agent("--workspace", "patient", "--profile", "brief")
	id := agent.Call("shop_refund", agent.order).Fails(verb.ApprovalExpired).ApprovalID

	agent.ends(id, "expired")
	require.Equal(t, []string{"pending", "expired"}, agent.posts(id))
	r.requireNoLongerPending(id, "--workspace", "patient")
	require.Empty(t, agent.sent())
}

func approvalWithdrawn(t *testing.T, r *approvalRig) {
	agent, other := r.agent(), r.agent()
	id, spared := agent.hold("shop_refund", agent.order), other.hold("shop_refund", other.order)
	r.MustRun("token", "revoke", agent.token.ID)

	require.Equal(t, "withdrawn", r.Approval(id).State)
	require.Equal(t, "denied", r.audit(agent, "shop.refund")[0].Outcome)
	r.requireNoLongerPending(id)
	r.awaitWorkflow(id, "withdrawn")
	require.Empty(t, agent.sent())
	require.Equal(t, "pending", other.status(spared, 0).State)
}

// runAs runs a command with a token, and without the data directory.
func (r *approvalRig) runAs(token gateway.Token, args ...string) testkit.Output {
	r.t.Helper()
	cmd := r.Command(append(args, "--url", r.URL)...)
	cmd.Env = []string{"HOME=" + r.Home, "GATEHOUSE_TOKEN=" + token.Token}
	return testkit.Run(r.t, cmd)
}

func approvalOnlyApprovers(t *testing.T, r *approvalRig) {
	lead, sam := r.Token("--kind", "person", "--person", "lead"), r.Token("--kind", "person", "--person", "sam")
	agent := r.agent("--person", "sam", "--profile", "led")
	id := agent.hold("shop_refund", agent.order)
	for _, decision := range []string{"approve", "deny"} {
		require.Equal(t, 1, r.runAs(sam, "approvals", decision, id).ExitCode, "the asker is no approver")
		require.Equal(t, 1, r.Run("approvals", decision, id).ExitCode, "nor is an admin whom the policy doesn't name")
	}
	require.Equal(t, "pending", agent.status(id, 0).State)

	require.Zero(t, r.runAs(lead, "approvals", "approve", id).ExitCode)
	agent.ends(id, "applied")
	require.Equal(t, "lead", r.Approval(id).DecidedBy)

	underDefault := r.agent("--person", "sam")
	id = underDefault.hold("shop_refund", underDefault.order)
	require.Equal(t, 1, r.runAs(lead, "approvals", "approve", id).ExitCode, "the default policy wants an admin")
	require.Equal(t, "pending", underDefault.status(id, 0).State)
}

// decisions is a client of one of an approval's routes in the admin API.
func (r *approvalRig) decisions(token gateway.Token, id, decision string) *mcpclient.Raw {
	return mcpclient.NewRaw(r.t, r.URL+"/api/v1/approvals/"+id+"/"+decision, token.Token)
}

func approvalNeverAnAgent(t *testing.T, r *approvalRig) {
	agent := r.agent("--person", "owner")
	id := agent.hold("shop_refund", agent.order)
	for _, decision := range []string{"approve", "deny"} {
		require.Equal(t, http.StatusUnauthorized, r.decisions(agent.token, id, decision).Post(`{}`).Status)
	}
	require.Equal(t, "pending", agent.status(id, 0).State)

	person := r.Token("--kind", "person", "--person", "owner")
	require.Equal(t, http.StatusOK, r.decisions(person, id, "approve").Post(`{}`).Status)
	agent.ends(id, "applied")
}

func approvalBelongsToItsCaller(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	for _, stranger := range []*approvalAgent{r.agent(), r.agent("--workspace", "patient")} {
		stranger.Call("approval_status", approvalStatusArguments(id, 0)).Fails(verb.NotFound)
	}
	require.Equal(t, 1, r.Run("approvals", "approve", id, "--workspace", "patient").ExitCode)
	require.Equal(t, "pending", agent.status(id, 0).State)
}

func approvalNoPolicy(t *testing.T, r *approvalRig) {
	agent := r.agent("--profile", "hopeless")
	filed := len(r.Approvals())
	agent.Call("shop_refund", agent.order).Fails(verb.ApprovalUnavailable)

	require.Len(t, r.Approvals(), filed)
	entry := r.audit(agent, "shop.refund")[0]
	require.Equal(t, []string{"denied", "approval_unavailable"}, []string{entry.Outcome, entry.Code})
	require.Empty(t, agent.sent())
}

func approvalPendingLimit(t *testing.T, r *approvalRig) {
	agent, other := r.agent(), r.agent()
	first := agent.hold("shop_refund", `{"n":1}`)
	agent.hold("shop_refund", `{"n":2}`)

	require.Contains(t, agent.Call("shop_refund", `{"n":3}`).Fails(verb.LimitExceeded).Message, "pending_approvals")
	require.Equal(t, first, agent.hold("shop_refund", `{"n":1}`), "joining files nothing")
	other.hold("shop_refund", `{"n":3}`)

	r.MustRun("approvals", "deny", first)
	agent.hold("shop_refund", `{"n":3}`)
}
