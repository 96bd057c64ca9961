package acp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/proctree"
)

const (
	opened  = `{"sessionId":"s"}`
	endTurn = `{"stopReason":"end_turn"}`
)

func TestAnyAgentGetsItsSettingsAndReportsItsTurn(t *testing.T) {
	a := newAgent(t, harness.Settings{Model: "large", Persona: "Be brief.", MCPServers: map[string]harness.MCPServer{
		"far": {URL: "http://127.0.0.1:1/mcp", Headers: map[string]string{"X-Key": "k"}},
	}})
	cost := func(amount float64) string {
		return fmt.Sprintf(`{"sessionUpdate":"usage_update","used":9,"size":99,"cost":{"amount":%g,"currency":"USD"}}`, amount)
	}
	a.start(`{"loadSession":true,"mcpCapabilities":{"http":true}}`)
	servers := a.serve("session/new", `{"sessionId":"s","configOptions":[{"type":"select","id":"m","name":"M","category":"model","currentValue":"small","options":[]}]}`).Get("mcpServers")
	require.JSONEq(t, `{"name":"gatehouse","command":"/bin/relay","args":["mcp"],"env":[]}`, servers.Get(`#(name=="gatehouse")`).Raw)
	require.JSONEq(t, `{"type":"http","name":"far","url":"http://127.0.0.1:1/mcp","headers":[{"name":"X-Key","value":"k"}]}`, servers.Get(`#(name=="far")`).Raw)
	require.JSONEq(t, `{"sessionId":"s","configId":"m","value":"large"}`, a.serve("session/set_config_option", `{"configOptions":[]}`).Raw)
	prompt := a.serve("session/prompt", `{"stopReason":"end_turn","usage":{"inputTokens":5,"outputTokens":2,"totalTokens":7}}`, slices.Concat(
		[]string{chunk("Looking."), `{"sessionUpdate":"tool_call","toolCallId":"1","title":"Look","kind":"read"}`, `{"sessionUpdate":"unheard_of"}`},
		[]string{`{"sessionUpdate":"tool_call_update","toolCallId":"1","status":"failed","rawOutput":"1234"}`, cost(2)},
		slices.Repeat([]string{chunk("a")}, 5000), // more than the SDK would queue
	)...)
	require.Regexp(t, `(?s)Be brief\..*recap, input$`, prompt.Get("prompt.0.text").Str)
	require.Equal(t, strings.Repeat("a", 5000), a.succeeded())
	require.Equal(t, []string{"Looking.", a.answer}, a.said)
	require.Equal(t, harness.Usage{Tokens: 7, CostUSD: 2}, a.used)
	require.Len(t, a.events, 2)
	require.Equal(t, harness.Event{Kind: harness.ToolEnded, Tool: "read", UseID: a.events[0].UseID, Failed: true, OutputBytes: 6}, a.events[1])

	a.start(`{"loadSession":true,"mcpCapabilities":{"http":true},"sessionCapabilities":{"systemPrompt":{}}}`)
	load := a.serve("session/load", `{}`, chunk("Looking."))
	require.Equal(t, []string{"s", "Be brief."}, []string{load.Get("sessionId").Str, load.Get("systemPrompt.content.0.text").Str})
	require.Equal(t, "large", a.serve("session/set_model", `null`).Get("modelId").Str)
	require.Equal(t, "input", a.serve("session/prompt", endTurn, chunk("Again."), cost(5)).Get("prompt.0.text").Str)
	require.Equal(t, "Again.", a.succeeded())
	require.Equal(t, harness.Usage{CostUSD: 3}, a.used)
}

func TestOnlyAnAgentThatHasForgottenGetsARecap(t *testing.T) {
	for name, test := range map[string]struct{ capabilities, method, prompt string }{
		"it resumes":            {`{"sessionCapabilities":{"resume":{}}}`, "session/resume", "input"},
		"it loads, but nothing": {`{"loadSession":true}`, "session/load", "recap, input"},
		"it can do neither":     {`{}`, "", "recap, input"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAgent(t, harness.Settings{})
			a.turn.Conversation = "earlier"
			a.start(test.capabilities)
			if test.method != "" {
				require.Equal(t, "earlier", a.serve(test.method, `null`).Get("sessionId").Str)
			}
			if test.prompt != "input" {
				a.serve("session/new", opened)
			}
			prompt := a.serve("session/prompt", endTurn, chunk("Yes."))
			a.succeeded()
			require.Equal(t, []string{test.prompt, a.turn.Conversation}, []string{prompt.Get("prompt.0.text").Str, prompt.Get("sessionId").Str})
		})
	}
}

func TestAPermissionIsGivenOnceAndOnlyOnAYes(t *testing.T) {
	a := newAgent(t, harness.Settings{})
	a.verdict = func(event harness.Event) harness.Verdict {
		return harness.Verdict{Allowed: strings.Contains(string(event.Input), "wanted")}
	}
	a.start(`{}`)
	a.serve("session/new", opened)
	prompt := a.expect("session/prompt")
	all := []string{"allow_always", "allow_once", "reject_always", "reject_once"}
	a.update(`{"sessionUpdate":"tool_call","toolCallId":"1","title":"Run","kind":"execute","rawInput":{"command":"wanted"}}`)
	require.Equal(t, "allow_once", a.permission(`{"toolCallId":"1"}`, all...))
	require.Equal(t, "reject_once", a.permission(`{"toolCallId":"1","rawInput":{"command":"other"}}`, all...))
	require.Equal(t, "reject_once", a.permission(`{"toolCallId":"2","title":"mcp__gatehouse__capabilities"}`, all...))
	require.Equal(t, "allow_once", a.permission(`{"toolCallId":"3","name":"mcp__gatehouse__capabilities"}`, all...))
	require.Empty(t, a.permission(`{"toolCallId":"4","title":"wanted"}`, "allow_always", "reject_always"))
	a.reply(prompt, endTurn)
	a.succeeded()
	require.Len(t, a.events, 4)
	require.JSONEq(t, `{"title":"Run","input":{"command":"wanted"}}`, string(a.events[1].Input))
	require.NotEqual(t, a.events[1].Request, a.events[2].Request)
}

func TestAFailedTurnSaysWhy(t *testing.T) {
	prompted := func(result string, updates ...string) func(*agent) {
		return func(a *agent) {
			a.start(`{}`)
			a.serve("session/new", opened)
			a.serve("session/prompt", result, updates...)
		}
	}
	for why, play := range map[string]func(*agent){
		`its stop reason is "refusal"`: prompted(`{"stopReason":"refusal"}`, chunk("No.")),
		"without a word or a call":     prompted(endTurn),
		"stopped at a tool of its own: it is thin": func(a *agent) {
			a.verdict = func(harness.Event) harness.Verdict { return harness.Verdict{Denial: "it is thin"} }
			a.start(`{}`)
			a.serve("session/new", opened)
			a.expect("session/prompt")
			a.update(`{"sessionUpdate":"tool_call","toolCallId":"1","title":"Run"}`)
		},
		"failed at session/new: Log in first": func(a *agent) {
			a.start(`{}`)
			a.send(`"id":%s,"error":{"code":-32000,"message":"Log in first"}`, a.expect("session/new").Get("id").Raw)
		},
		"speaks version 2": func(a *agent) {
			a.run()
			a.serve("initialize", `{"protocolVersion":2}`)
		},
		"takes no MCP server by URL": func(a *agent) {
			a.turn.Engine.MCPServers = map[string]harness.MCPServer{"far": {URL: "http://127.0.0.1:1"}}
			a.start(`{}`)
		},
		"exit status 3: no such flag": func(a *agent) {
			a.turn.Program = []string{"/bin/sh", "-c", "echo usage; echo no such flag >&2; exit 3"}
			a.run()
		},
	} {
		t.Run(why, func(t *testing.T) {
			a := newAgent(t, harness.Settings{})
			play(a)
			_, err := a.result()
			require.ErrorContains(t, err, why)
			require.False(t, proctree.Alive(a.dir+"/leash"))
		})
	}
}

func TestInputIsNeverACommand(t *testing.T) {
	for _, input := range []string{"/extensions install x", " \n$init", "\ufeff/memory", "!ls"} {
		require.Regexp(t, `^\[From Gatehouse\]`, asText(input))
		require.True(t, strings.HasSuffix(asText(input), input))
	}
	require.Equal(t, "Read /etc/hosts", asText("Read /etc/hosts"))
}
