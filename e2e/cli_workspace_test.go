package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestNothingCrossesWorkspaces(t *testing.T) {
	t.Parallel()
	tools := []upstream.Tool{writeWithArguments("book", "calendar", "org"), upstream.Destructive("refund", upstream.Echo)}
	ours, theirs := upstream.New(t, tools...), upstream.New(t, append(tools, upstream.Read("extra", upstream.Echo))...)
	g, client := startBehind(t, ours, `    verbs: {book: {resources: [calendar], context: {org: org_id}}}
resources: {team: cal_ours}
context: {org_id: ours}
people: {ada: {role: admin}}
approvals: {wait: 0s}
workspaces:
  other:
    upstreams:
      shop: {mcp: `+theirs.OverHTTP()+`, verbs: {book: {resources: [calendar], context: {org: org_id}}}}
    resources: {team: cal_theirs}
    context: {org_id: theirs}
    people: {ada: {role: admin}}
`)
	token := g.Token("--workspace", "other")
	other := mcpclient.Dial(t, g.MCPURL(), token.Token)
	awaitListed(t, other, "shop_extra")
	approval := client.Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID

	t.Run("catalogs, resources, context and operation keys", func(t *testing.T) {
		client, other := client.For(t), other.For(t)
		require.Equal(t, -32602, client.Call("shop_extra", `{}`).RPCCode())
		require.JSONEq(t, `{"calendar":"cal_ours","org":"ours"}`, client.CallWithKey("shop_book", `{"calendar":"team"}`, "k").Text())
		require.JSONEq(t, `{"calendar":"cal_theirs","org":"theirs"}`, other.CallWithKey("shop_book", `{"calendar":"team"}`, "k").Text())
		other.Call("shop_book", `{"calendar":"cal_ours"}`).Fails(verb.ResourceDenied)
		require.Len(t, ours.Calls("book"), 1)
		require.Len(t, theirs.Calls("book"), 1)
	})
	t.Run("tokens and audit", func(t *testing.T) {
		g := g.For(t)
		for _, list := range []string{"token", "audit"} {
			require.NotContains(t, g.MustRun(list, "list", "--json").Stdout, token.ID)
			require.Contains(t, g.MustRun(list, "list", "--json", "--workspace", "other").Stdout, token.ID)
		}
		require.Empty(t, g.Audit("--thread", token.Thread))
		require.Equal(t, 1, g.Run("token", "revoke", token.ID).ExitCode)
		require.Equal(t, "other", other.For(t).Call("capabilities", `{}`).Get("result.structuredContent.workspace").String())
	})
	t.Run("approvals", func(t *testing.T) {
		g := g.For(t)
		require.Empty(t, g.Approvals("--workspace", "other"))
		for _, command := range []string{"show", "approve"} {
			require.Equal(t, 1, g.Run("approvals", command, approval, "--workspace", "other").ExitCode)
		}
		other.For(t).Call("approval_status", `{"approval_id":"`+approval+`"}`).Fails(verb.NotFound)
		require.Equal(t, "pending", g.Approval(approval).State)
	})
	t.Run("a person's token, though a namesake is an admin in the other", func(t *testing.T) {
		env := []string{"GATEHOUSE_TOKEN=" + g.For(t).Token("--workspace", "other", "--kind", "person", "--person", "ada").Token}
		require.Contains(t, runWithEnv(t, g, env, "token", "list", "--url", g.URL).Stdout, token.ID)
		requireExitSaying(t, runWithEnv(t, g, env, "token", "list", "--url", g.URL, "--workspace", "default"), 1, "workspace")
	})
}
