package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

const approvalAuthoritySettings = `
people: {sam: {role: member}}
recipients: ["email:*@example.com"]
resources: {till: till_1}
context: {org_id: acme}
approvals: {wait: 0s}
profiles:
  support: {verbs: ["shop.*", "thread.*"], approve: [shop.refund]}
upstreams:
  shop:
    mcp: {url: %q, headers: {Authorization: Bearer old-secret}}
    verbs:
      refund: {resources: [till], context: {org: org_id}, recipients: {notify: email}}
`

// approvalRefund has a schema whose every change leaves the same arguments valid.
func approvalRefund(maxOrderLength int) upstream.Tool {
	const form = `{"name":"refund","inputSchema":{"type":"object","properties":{"order":{"type":"string","maxLength":%d},
		"till":{"type":"string"},"org":{"type":"string"},"notify":{"type":"string"}}}}`
	return upstream.Tool{Definition: fmt.Sprintf(form, maxOrderLength), Handle: upstream.Echo}
}

const approvalTargets = `"till":"till","notify":"ann@example.com"`

func approvalAuthority(t *testing.T, size approvalSize) {
	shop, otherShop := upstream.New(t, approvalRefund(100)), upstream.New(t, approvalRefund(100))
	settings := fmt.Sprintf(approvalAuthoritySettings, shop.URL)
	r := size(t).start(shop, settings)

	// holdAcross holds a call, changes the settings, and approves it.
	holdAcross := func(r *approvalRig, from, to string) (agent *approvalAgent, id string) {
		agent = r.agent("--person", "sam", "--profile", "support")
		id = agent.hold("shop_refund", agent.with(approvalTargets))
		require.Contains(r.t, settings, from)
		r.reload(strings.Replace(settings, from, to, 1))
		r.approve(id)
		return agent, id
	}
	for _, change := range []struct{ name, from, to string }{
		{"a lowered role", "role: member", "role: allowlisted"},
		{"a raised minimum role", "refund: {", "refund: {min_role: admin, "},
		{"a narrowed profile", `"thread.*"`, `"thread.*", "!shop.refund"`},
		{"a recipient who is no longer allowed", "@example.com", "@example.org"},
		{"a resource that names another id", "till_1", "till_2"},
		{"a changed context value", "acme", "globex"},
		{"another backend", shop.URL, otherShop.URL},
	} {
		r.run(change.name+" loses the authority", func(t *testing.T, r *approvalRig) {
			defer r.reload(settings)
			r.requireAuthorityLost(holdAcross(r, change.from, change.to))
			require.Empty(t, otherShop.Requests("tools/call"))
		})
	}

	r.run("a rotated secret does not", func(t *testing.T, r *approvalRig) {
		agent, id := holdAcross(r, "old-secret", "new-secret")
		agent.ends(id, "applied")
		require.Len(t, agent.sent(), 1)
		sent := agent.sent()[0]
		require.Equal(t, "Bearer new-secret", sent.Header.Get("Authorization"))
		require.JSONEq(t, agent.with(`"till":"till_1","notify":"ann@example.com","org":"acme"`), sent.Arguments)
	})
	r.run("nor does a binding that ran out", approvalBindingRanOut)
	r.run("a changed schema does", approvalSchemaChanged)
}

func (r *approvalRig) requireAuthorityLost(agent *approvalAgent, id string) {
	r.t.Helper()
	require.Equal(r.t, verb.AuthorityLost, agent.ends(id, "failed").Code)
	require.Equal(r.t, []string{"pending", "failed"}, agent.posts(id))
	entry := r.audit(agent, "shop.refund")[0]
	require.Equal(r.t, []string{"denied", "authority_lost"}, []string{entry.Outcome, entry.Code})
	require.Empty(r.t, agent.sent())
}

func approvalBindingRanOut(t *testing.T, r *approvalRig) {
	var agent *approvalAgent
	var id string
	// On a busy machine a short token can run out before its call is made.
	for ttl := time.Second; id == ""; ttl *= 2 {
		require.Less(t, ttl, testkit.Patience)
		agent = r.agentWith(r.Token("--ttl", ttl.String()))
		if reply := agent.Call("shop_refund", agent.with(approvalTargets)); reply.Status != http.StatusUnauthorized {
			id = reply.Fails(verb.ApprovalPending).ApprovalID
		}
	}
	testkit.Await(t, "the token to run out", func() bool { return agent.Request("ping", `{}`).Status == http.StatusUnauthorized })

	r.approve(id)
	r.awaitWorkflow(id, "applied")
	require.Len(t, agent.sent(), 1)
}

func approvalSchemaChanged(t *testing.T, r *approvalRig) {
	agent := r.agent()
	id := agent.hold("shop_refund", agent.with(approvalTargets))
	r.shop.SetTools(approvalRefund(200))
	testkit.Await(t, "the new schema", func() bool {
		return agent.Tools()["shop_refund"].Get("inputSchema.properties.order.maxLength").Int() == 200
	})
	r.approve(id)
	r.requireAuthorityLost(agent, id)
}
