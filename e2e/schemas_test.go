package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestSchemasPassThroughAndAreEnforced(t *testing.T) {
	t.Parallel()
	const a, b = `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}`, `{"type":"object","properties":{"b":{"type":"integer"}},"required":["b"]}`
	rows := []struct {
		name, schema, valid, invalid string
		rewritten                    bool
	}{
		{name: "definitions", valid: `{"x":{"a":"s"}}`, invalid: `{"x":{"a":1}}`,
			schema: `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","properties":{"x":{"$ref":"#/definitions/A"}},"definitions":{"A":` + a + `}}`},
		{name: "definitions_undeclared", valid: `{"x":{"a":"s"}}`, invalid: `{"x":{}}`,
			schema: `{"type":"object","properties":{"x":{"$ref":"#/definitions/A"}},"definitions":{"A":` + a + `}}`},
		{name: "defs", valid: `{"x":{"b":1}}`, invalid: `{"x":{"b":1},"y":1}`,
			schema: `{"title":"T","type":"object","properties":{"x":{"$ref":"#/$defs/B"}},"additionalProperties":false,"$defs":{"B":` + b + `},"x-vendor":[1]}`},
		{name: "recursive", valid: `{"next":{"next":{}}}`, invalid: `{"next":{"next":1}}`,
			schema: `{"type":"object","properties":{"next":{"$ref":"#"}}}`},
		{name: "lookahead", valid: `{"x":"user"}`, invalid: `{"x":"admin1"}`,
			schema: `{"type":"object","properties":{"x":{"type":"string","pattern":"^(?!admin)\\w+$"}}}`},
		{name: "maximum", valid: `{"id":9007199254740993}`, invalid: `{"id":9007199254740994}`,
			schema: `{"type":"object","properties":{"id":{"type":"integer","maximum":9007199254740993}}}`},
		{name: "oneOf", rewritten: true, valid: `{"a":"s"}`, invalid: `{"a":"s","b":1}`, schema: `{"oneOf":[` + a + `,` + b + `]}`},
		{name: "anyOf", rewritten: true, valid: `{"b":1}`, invalid: `{}`, schema: `{"type":"object","anyOf":[` + a + `,` + b + `]}`},
		{name: "allOf", rewritten: true, valid: `{"a":"s","b":1}`, invalid: `{"a":"s"}`,
			schema: `{"allOf":[{"$ref":"#/$defs/A"},` + b + `],"$defs":{"A":` + a + `}}`},
	}
	elsewhere := startSite(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{}`) })
	uncompilable := map[string]string{
		"bad_pattern": `{"type":"string","pattern":"("}`,
		"dangling":    `{"$ref":"#/$defs/Absent"}`,
		"remote":      `{"$ref":"` + elsewhere.URL + `/schema.json"}`,
	}
	var tools []upstream.Tool
	for _, row := range rows {
		tools = append(tools, readWithSchema(row.name, `"inputSchema":`+row.schema))
	}
	for name, property := range uncompilable {
		tools = append(tools, readWithSchema(name, `"inputSchema":{"type":"object","properties":{"x":`+property+`}}`))
	}
	server := upstream.New(t, tools...)
	g, client := startBehind(t, server, "")
	listed := client.Tools()

	for _, row := range rows {
		t.Run(row.name, func(t *testing.T) {
			client, advertised := client.For(t), listed["shop_"+row.name].Get("inputSchema")
			if row.rewritten {
				require.Equal(t, "object", advertised.Get("type").String())
				require.False(t, advertised.Get(row.name).Exists())
				require.ElementsMatch(t, []string{"a", "b"}, slices.Collect(maps.Keys(advertised.Get("properties").Map())))
				require.NoError(t, checkAgainstSchema(t, advertised.Raw, row.valid))
			} else {
				require.JSONEq(t, row.schema, advertised.Raw)
			}
			client.Call("shop_"+row.name, row.invalid).Fails(verb.InvalidArguments)
			require.Empty(t, server.Calls(row.name))
			require.Equal(t, row.valid, client.Call("shop_"+row.name, row.valid).Text())
		})
	}
	t.Run("a large maximum keeps its digits", func(t *testing.T) {
		require.Equal(t, "9007199254740993", listed["shop_maximum"].Get("inputSchema.properties.id.maximum").Raw)
	})
	t.Run("one that can't be compiled withholds its tool, with a reason", func(t *testing.T) {
		var withheld []string
		for _, tool := range upstreamRowOf(t, g, "shop").Withheld {
			require.NotEmpty(t, tool.Reason)
			withheld = append(withheld, strings.TrimPrefix(tool.Verb, "shop."))
		}
		require.ElementsMatch(t, slices.Collect(maps.Keys(uncompilable)), withheld)
		for name := range uncompilable {
			require.NotContains(t, listed, "shop_"+name)
			require.Equal(t, -32602, client.For(t).Call("shop_"+name, `{}`).RPCCode())
		}
		require.Empty(t, elsewhere.visitsTo("/"))
	})
}

func TestValuesAndResultsPassThroughUnchanged(t *testing.T) {
	t.Parallel()
	const rich = `{"content":[{"type":"image","data":"AAAA","mimeType":"image/png","annotations":{"priority":0.5}},` +
		`{"type":"resource_link","uri":"file:///a","name":"a"},{"type":"resource","resource":{"uri":"file:///b","text":"<b>"}}],"_meta":{"vendor/x":1}}`
	failing := readWithSchema("failing", `"inputSchema":{"type":"object"},"outputSchema":{"type":"object","required":["sum"]}`)
	failing.Handle = upstream.Always(upstream.ErrorText("out of stock"))
	server := upstream.New(t, failing,
		upstream.Read("echo", upstream.Echo),
		upstream.Read("rich", upstream.Always(upstream.Result(rich))),
		upstream.Read("broken", upstream.Always(upstream.RPCError(-32603, "the shelf fell"))),
		upstream.Destructive("refund", upstream.Echo))
	g, client := startBehind(t, server, "    audit: all\napprovals: {wait: 0s}\n")
	const id = `{"id":9007199254740993}`

	t.Run("numbers keep their digits at the upstream, the client and the audit row", func(t *testing.T) {
		for _, arguments := range []string{id, `{"id":1.10}`, `{"id":[123456789012345678901234567890]}`} {
			direct := client.For(t).Call("shop_echo", arguments)
			indirect := client.For(t).Call("call_tool", `{"name":"shop.echo","arguments":`+arguments+`}`)
			for _, reply := range []*mcpclient.Reply{direct, indirect} {
				require.Equal(t, arguments, reply.Text())
				require.Equal(t, arguments, reply.Get("result.structuredContent").Raw)
			}
			require.Equal(t, arguments, gjson.GetBytes(g.For(t).Audit("--verb", "shop.echo")[0].Args, "@ugly").Raw)
		}
		require.Equal(t, "9007199254740993", gjson.Get(g.For(t).MustRun("call", "shop.echo", id, "--json").Stdout, "structuredContent.id").Raw)
	})
	t.Run("numbers that are equal as floats are different approvals", func(t *testing.T) {
		client, g := client.For(t), g.For(t)
		odd := client.Call("shop_refund", id).Fails(verb.ApprovalPending).ApprovalID
		even := client.Call("shop_refund", `{"id":9007199254740992}`).Fails(verb.ApprovalPending).ApprovalID
		require.NotEqual(t, odd, even)
		require.Contains(t, string(g.Approval(odd).Proposal), "9007199254740993")
		g.MustRun("approvals", "approve", odd)
		require.Equal(t, id, server.AwaitCalls("refund", 1)[0].Arguments)
	})
	t.Run("every kind of content arrives", func(t *testing.T) {
		require.JSONEq(t, rich, client.For(t).Call("shop_rich", `{}`).Get("result").Raw)
	})
	t.Run("an error's text arrives despite an output schema, and audit says error", func(t *testing.T) {
		require.JSONEq(t, `{"isError":true,"content":[{"type":"text","text":"out of stock"}]}`, client.For(t).Call("shop_failing", `{}`).Get("result").Raw)
		require.Equal(t, "error", g.For(t).Audit("--verb", "shop.failing")[0].Outcome)
	})
	t.Run("a JSON-RPC error is a backend_error", func(t *testing.T) {
		require.Contains(t, client.For(t).Call("shop_broken", `{}`).Fails(verb.BackendError).Message, "the shelf fell")
	})
}
