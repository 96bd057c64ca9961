package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func adminIDs(approvals []api.Approval) (ids []string) {
	for _, approval := range approvals {
		ids = append(ids, approval.ID)
	}
	return ids
}

func TestAMemberSeesTheirOwnAndWhatTheyMayDecide(t *testing.T) {
	t.Parallel()
	r := startAdminRig(t)
	sams, kims := r.agent("--person", "sam", "--profile", "led"), r.agent("--person", "kim")
	sams.Call("shop_order", `{"note":"SAMS"}`).OK()
	kims.Call("shop_order", `{"note":"KIMS"}`).OK()
	forLead, forAdmin := r.owner.approval(sams.hold("shop_refund", `{"note":"SAMS"}`)), r.owner.approval(kims.hold("shop_refund", `{"note":"KIMS"}`))
	ofKim := []string{"KIMS", kims.token.Thread, forAdmin.Digest}

	r.run("activity", func(t *testing.T, r *adminRig) {
		sam := r.as("sam")
		for _, query := range []string{"", "person=sam"} {
			entries := adminOK[[]api.AuditEntry](sam.do(adminCall{operation: "listAudit", query: query}))
			require.Len(t, entries, 2)
			require.Equal(t, []string{"sam", "sam"}, []string{entries[0].Person, entries[1].Person})
		}
		require.Equal(t, 2, adminOK[api.AuditChart](sam.do(adminCall{operation: "chartAudit"})).Calls)
		require.Equal(t, 4, adminOK[api.AuditChart](r.as("ada").do(adminCall{operation: "chartAudit"})).Calls)
		for _, answer := range []adminAnswer{
			sam.do(adminCall{operation: "exportAudit"}), sam.do(adminCall{operation: "exportAudit", query: "format=csv"}), sam.open("/activity"),
		} {
			require.Contains(t, answer.body, forLead.Execution)
			answer.lacks(append(ofKim, forAdmin.Execution)...)
		}

		for _, operation := range []string{"listAudit", "chartAudit", "exportAudit"} {
			sam.do(adminCall{operation: operation, query: "person=kim"}).fails(http.StatusForbidden, verb.RoleDenied)
		}
		sam.open("/activity?person=kim").is(http.StatusForbidden).lacks(ofKim...)
		inKimsThread := "thread=" + kims.token.Thread
		require.Empty(t, adminOK[[]api.AuditEntry](sam.do(adminCall{operation: "listAudit", query: inKimsThread})))
		require.Zero(t, adminOK[api.AuditChart](sam.do(adminCall{operation: "chartAudit", query: inKimsThread})).Calls)
		require.Empty(t, sam.do(adminCall{operation: "exportAudit", query: inKimsThread}).is(http.StatusOK).body)
	})
	for person, sees := range map[string][]string{
		"ada": {forAdmin.ID, forLead.ID}, "lead": {forLead.ID}, "sam": {forLead.ID}, "kim": {forAdmin.ID}, "guest": nil,
	} {
		r.run("the approvals and trees of "+person, func(t *testing.T, r *adminRig) {
			client := r.as(person)
			listed := adminOK[[]api.Approval](client.do(adminCall{operation: "listApprovals"}))
			require.Equal(t, sees, adminIDs(listed))
			for _, approval := range []api.Approval{forLead, forAdmin} {
				requireSeenOnlyIfListed(client, approval, sees)
			}
		})
	}
	r.run("an approver sees no more of the asker than what waits", func(t *testing.T, r *adminRig) {
		lead, order := r.as("lead"), adminCall{operation: "showTree", id: r.audit(sams, "shop.order")[0].ID}
		r.as("sam").do(order).is(http.StatusOK)
		lead.do(order).fails(http.StatusNotFound, verb.NotFound)
		require.Empty(t, adminOK[[]api.AuditEntry](lead.do(adminCall{operation: "listAudit"})))
	})
	r.run("seeing is not deciding", func(t *testing.T, r *adminRig) {
		require.True(t, r.as("lead").approval(forLead.ID).MayDecide)
		for _, client := range []adminClient{r.as("sam"), r.as("ada")} {
			require.False(t, client.approval(forLead.ID).MayDecide)
			for _, operation := range []string{"approve", "deny"} {
				client.do(adminCall{operation: operation, id: forLead.ID}).fails(http.StatusForbidden, verb.RoleDenied)
			}
		}
		require.Equal(t, "pending", r.owner.approval(forLead.ID).State)
	})
	r.run("the access page has no one else's tokens", func(_ *testing.T, r *adminRig) {
		r.as("sam").open("/access").is(http.StatusOK).lacks(kims.token.ID, "kim")
	})
}

func requireSeenOnlyIfListed(c adminClient, approval api.Approval, listed []string) {
	c.t.Helper()
	seen, status := slices.Contains(listed, approval.ID), http.StatusNotFound
	if seen {
		status = http.StatusOK
	}
	c.do(adminCall{operation: "showApproval", id: approval.ID}).is(status)
	c.open("/approvals/" + approval.ID).is(status)
	c.open("/debug/" + approval.Execution).is(status)
	if answer := c.do(adminCall{operation: "showTree", id: approval.Execution}).is(status); seen {
		tree := adminOK[api.ExecutionTree](answer)
		require.Equal(c.t, []string{approval.ID}, adminIDs(tree.Approvals))
		require.Len(c.t, tree.Entries, 1)
	}
	for _, page := range []string{"/", "/?have=" + approval.ID} {
		require.Equal(c.t, seen, strings.Contains(c.open(page).is(http.StatusOK).body, approval.ID), page)
	}
}
