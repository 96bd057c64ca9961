package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

const gatesSettings = `    verbs:
      notify: {recipients: {to: email}}
      book: {resources: [calendar]}
      scoped: {context: {org: org_id, who: person}}
      guarded: {min_role: admin, destructive: true, recipients: {to: email}}
      confirmed: {requires_confirmation: true}
people:
  ada: {role: member, addresses: ["email:ada@partner.test", "telegram:1234"]}
  bob: {role: allowlisted, addresses: ["email:bob@partner.test"]}
  eve: {role: blocked, addresses: ["email:eve@partner.test"]}
  sam: {role: unknown, addresses: ["email:sam@partner.test"]}
recipients: ["email:*@example.com"]
resources: {team-calendar: cal_8f2}
context: {org_id: acme}
approvals: {wait: 0s}
profiles:
  careful: {verbs: ["shop.*"], approve: ["@confirm"]}
`

func TestTheGatesJudgeWhatTheBackendGets(t *testing.T) {
	t.Parallel()
	guarded := writeWithArguments("guarded", "to")
	guarded.Definition = strings.Replace(guarded.Definition, `"properties"`, `"required":["to"],"properties"`, 1)
	server := upstream.New(t, guarded,
		writeWithArguments("notify", "to", "text"),
		writeWithArguments("book", "calendar"),
		writeWithArguments("scoped", "org", "who", "text"),
		writeWithArguments("confirmed", "text"))
	g, client := startBehind(t, server, gatesSettings)

	for _, row := range []struct {
		name, tool, arguments string
		refusal               verb.Code
		sent                  string // what the upstream gets, if not the arguments
	}{
		{name: "a recipient that a pattern allows", tool: "notify", arguments: `{"to":"x@example.com"}`},
		{name: "the addresses of people who are allowlisted or above", tool: "notify", arguments: `{"to":["ada@partner.test","bob@partner.test"]}`},
		{name: "a recipient in capitals", tool: "notify", arguments: `{"to":"Ada@PARTNER.test"}`},
		{name: "an outsider", tool: "notify", arguments: `{"to":"x@outside.test"}`, refusal: verb.RecipientDenied},
		{name: "a blocked person", tool: "notify", arguments: `{"to":"eve@partner.test"}`, refusal: verb.RecipientDenied},
		{name: "an unknown person", tool: "notify", arguments: `{"to":"sam@partner.test"}`, refusal: verb.RecipientDenied},
		{name: "one outsider in a list", tool: "notify", arguments: `{"to":["x@example.com","x@outside.test"]}`, refusal: verb.RecipientDenied},
		{name: "one outsider before a comma", tool: "notify", arguments: `{"to":"x@outside.test, x@example.com"}`, refusal: verb.RecipientDenied},
		{name: "an outsider before a line break", tool: "notify", arguments: `{"to":"x@outside.test\nx@example.com"}`, refusal: verb.RecipientDenied},
		{name: "an outsider under an allowed display name", tool: "notify", arguments: `{"to":"\"x@example.com\" <x@outside.test>"}`, refusal: verb.RecipientDenied},
		{name: "a domain that only starts alike", tool: "notify", arguments: `{"to":"x@example.com.outside.test"}`, refusal: verb.RecipientDenied},
		{name: "an address of another medium", tool: "notify", arguments: `{"to":"1234"}`, refusal: verb.RecipientDenied},
		{name: "a recipient that is an object", tool: "notify", arguments: `{"to":{"email":"x@outside.test"}}`, refusal: verb.RecipientDenied},
		{name: "a key given twice", tool: "notify", arguments: `{"to":"x@example.com","to":"x@outside.test"}`, refusal: verb.InvalidArguments},
		{name: "a key given twice, once escaped", tool: "notify", arguments: `{"t\u006f":"x@outside.test","to":"x@example.com"}`, refusal: verb.InvalidArguments},
		{name: "a nested key given twice", tool: "notify", arguments: `{"text":[{"a":1,"a":2}]}`, refusal: verb.InvalidArguments},
		{name: "a key beside itself in another case", tool: "notify", arguments: `{"to":"x@example.com","To":"x@outside.test"}`, refusal: verb.InvalidArguments},
		{name: "a judged key in another case alone", tool: "notify", arguments: `{"TO":"x@outside.test"}`, refusal: verb.InvalidArguments},

		{name: "a resource by alias", tool: "book", arguments: `{"calendar":"team-calendar"}`, sent: `{"calendar":"cal_8f2"}`},
		{name: "a resource by id", tool: "book", arguments: `{"calendar":"cal_8f2"}`},
		{name: "an unmapped resource", tool: "book", arguments: `{"calendar":"cal_999"}`, refusal: verb.ResourceDenied},
		{name: "one unmapped resource in a list", tool: "book", arguments: `{"calendar":["cal_8f2","cal_999"]}`, refusal: verb.ResourceDenied},

		{name: "context is put in", tool: "scoped", arguments: `{"text":"a"}`, sent: `{"text":"a","org":"acme","who":"owner"}`},
		{name: "context from the agent", tool: "scoped", arguments: `{"org":"rival"}`, refusal: verb.InvalidArguments},
		{name: "context from the agent in another case", tool: "scoped", arguments: `{"Org":"rival"}`, refusal: verb.InvalidArguments},
	} {
		t.Run(row.name, func(t *testing.T) {
			for tool, arguments := range map[string]string{
				"shop_" + row.tool: row.arguments,
				"call_tool":        fmt.Sprintf(`{"name":"shop.%s","arguments":%s}`, row.tool, row.arguments),
			} {
				before := len(server.Calls(row.tool))
				reply := client.For(t).Call(tool, arguments)
				if row.refusal == "" {
					require.JSONEq(t, cmp.Or(row.sent, row.arguments), reply.Text())
					continue
				}
				require.False(t, reply.Fails(row.refusal).Retryable)
				require.Len(t, server.Calls(row.tool), before)
			}
		})
	}

	t.Run("context arguments are hidden from the agent", func(t *testing.T) {
		require.JSONEq(t, `{"text":{}}`, client.For(t).Tools()["shop_scoped"].Get("inputSchema.properties").Raw)
	})
	t.Run("the order is schema, authority, targets, hold", func(t *testing.T) {
		member, admin := g.For(t).Client("--person", "ada"), client.For(t)
		require.Equal(t, "to", member.Call("shop_guarded", `{}`).Fails(verb.InvalidArguments).Field)
		member.Call("shop_guarded", `{"to":"x@outside.test"}`).Fails(verb.RoleDenied)
		admin.Call("shop_guarded", `{"to":"x@outside.test"}`).Fails(verb.RecipientDenied)
		require.Empty(t, g.For(t).Approvals())
		admin.Call("shop_guarded", `{"to":"x@example.com"}`).Fails(verb.ApprovalPending)
		admin.Call("call_tool", `{"name":"shop_guarded","arguments":{"to":"x@example.com"}}`).Fails(verb.ApprovalPending)
		require.Empty(t, server.Calls("guarded"))
	})
	t.Run("no argument supplies an identity", func(t *testing.T) {
		for _, name := range []string{"thread", "workspace", "person"} {
			require.Equal(t, name, client.For(t).Call("thread_read", `{"`+name+`":"other"}`).Fails(verb.InvalidArguments).Field)
		}
	})
	t.Run("call_tool reaches nothing outside the ceiling", func(t *testing.T) {
		reply := g.For(t).Client("--profile", "readonly").Call("call_tool", `{"name":"shop.confirmed","arguments":{}}`)
		require.Equal(t, -32602, reply.RPCCode())
		require.Empty(t, server.Calls("confirmed"))
	})
	t.Run("requires_confirmation marks the span, and only @confirm holds it", func(t *testing.T) {
		client.For(t).Call("shop_confirmed", `{}`).OK()
		var marked string
		require.NoError(t, openSQLiteOf(t, g).QueryRow(`SELECT group_concat(DISTINCT verb) FROM verb_spans WHERE requires_confirmation`).Scan(&marked))
		require.Equal(t, "shop.confirmed", marked)

		careful := g.For(t).Client("--profile", "careful")
		careful.Call("shop_confirmed", `{}`).Fails(verb.ApprovalPending)
		careful.Call("shop_scoped", `{}`).OK()
		require.Len(t, server.Calls("confirmed"), 1)
	})
	t.Run("a failed lookup refuses", func(t *testing.T) {
		_, err := openSQLiteOf(t, g).Exec(`ALTER TABLE addresses RENAME TO out_of_reach`)
		require.NoError(t, err)
		before := len(server.Calls("notify"))
		client.For(t).Call("shop_notify", `{"to":"ada@partner.test"}`).Fails(verb.RecipientDenied)
		require.Len(t, server.Calls("notify"), before)
	})
}
