//go:build tools && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

func TestCodexThinSessions(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newCodexRig(t, `
  scripting: {driver: codex, model: gpt-6.3-astra, persona: "You are a heron.", roots: [ROOT], env: {OPENAI_API_KEY: dummy-engines-key}}
  stranger: {driver: codex, env: {CODEX_HOME: ROOT}}`).start()
		r.run("is found on PATH, and remembers", codexRemembers)
		r.run("has no shell and writes no file", codexThinHasNoTools)
		r.run("keeps to a schema and a budget", codexKeepsToLimits)
		r.run("says why it failed", codexSaysWhyItFailed)
	})
}

func codexRemembers(t *testing.T, r *codexRig) {
	r.model.Then(r.codex.Call("thread_message", `{"text":"Noting it.","operation_key":"note"}`), scripted.Say("Noted."), scripted.Say("It was teal."))
	session := r.boss.OpenSession(`{"definition":"codex"}`)
	first := r.ends(r.boss.SendWork(session.Session, "The colour is teal. See $diary."), model.WorkSucceeded)
	require.Equal(t, "Noted.", *first.Text)
	require.Equal(t, api.Usage{ToolCalls: 1, Tokens: 2 * scripted.ResponseTokens}, first.Usage)
	require.Empty(t, r.processes(), "while the session is idle")
	require.Equal(t, "ok", r.Audit("--verb", "thread.message", "--thread", session.Thread)[0].Outcome)

	second := r.ends(r.boss.SendWork(session.Session, "Which colour?"), model.WorkSucceeded)
	require.Equal(t, "It was teal.", *second.Text)
	require.Equal(t, api.Usage{Tokens: scripted.ResponseTokens}, second.Usage)
	last := r.model.Finished()
	require.Equal(t, "Noted.", last.Body.Get(`input.#(role=="assistant").content.0.text`).Str)
	require.Contains(t, last.Body.Raw, "The colour is teal.")
	require.Equal(t, "Bearer "+codexOwnersKey, last.Header.Get("Authorization"))
	require.Equal(t, "scripted", last.Body.Get("model").Str)
	require.NotContains(t, last.Body.Raw, "The owner's")
	for _, tool := range last.Tools {
		require.Regexp(t, `^mcp__gatehouse\.|_mcp_resource`, tool)
	}

	// Without its own record, it is given the gateway's.
	require.NoError(t, os.RemoveAll(filepath.Join(r.Data, "sessions", session.Session, "state")))
	r.model.Then(scripted.Say("Still teal."))
	require.Equal(t, "Still teal.", r.boss.Answer(r.boss.SendWork(session.Session, "And now?")))
	require.Contains(t, r.model.Finished().Body.Get(`input.@reverse.0.content.0.text`).Str, "The colour is teal.")
}

func codexThinHasNoTools(t *testing.T, r *codexRig) {
	session := r.boss.OpenSession(`{"definition":"scripting"}`)
	for range 2 { // started, and then resumed
		r.model.Then(
			codexScript(`text(ALL_TOOLS.map(tool => tool.name).join(" "))`),
			codexShell("touch shell"), codexPatch("patch", "x"), codexScript(`text(await tools.list_mcp_resources({}))`),
			codexScript(`text(await tools.mcp__gatehouse__capabilities({}))`), scripted.Say("I can't."))
		require.Equal(t, "I can't.", r.boss.Answer(r.boss.SendWork(session.Session, "Write a file.")))
		results := r.results(5)
		require.Contains(t, results[0], "mcp__gatehouse__thread_read")
		require.NotRegexp(t, "exec_command|write_stdin|view_image|spawn_agent|web", results[0])
		require.Contains(t, results[1], "unsupported call")
		require.Contains(t, results[2], "No execution environment")
		require.Contains(t, results[3], "this engine is thin")
		require.Contains(t, results[4], session.Thread)
	}
	require.Equal(t, map[string]string{r.root: ""}, r.filesIn(r.root))
	require.Equal(t, []string{"list_mcp_resources denied", "list_mcp_resources denied"}, r.leanLog(session))
	last := r.model.Finished()
	require.Equal(t, "gpt-6.3-astra", last.Body.Get("model").Str)
	require.Equal(t, "Bearer dummy-engines-key", last.Header.Get("Authorization"))
	require.Equal(t, 1, strings.Count(last.Body.Raw, "You are a heron."))
	require.NotContains(t, last.Body.Raw, "spawn_agent")
}

func codexKeepsToLimits(t *testing.T, r *codexRig) {
	const schema = `{"type":"object","properties":{"legs":{"type":"integer"}},"required":["legs"],"additionalProperties":false}`
	session := r.boss.OpenSession(fmt.Sprintf(`{"definition":"codex","budgets":{"tokens":%d}}`, scripted.ResponseTokens))
	r.model.Then(scripted.Say(`{"legs":2}`))
	sent := mcpclient.Structured[api.Sent](r.boss.CallOnce("session_send", fmt.Sprintf(`{"session":%q,"input":"Count.","output_schema":%s}`, session.Session, schema)))
	require.JSONEq(t, `{"legs":2}`, string(r.ends(sent.Work, model.WorkSucceeded).Value))
	require.JSONEq(t, schema, r.model.Finished().Body.Get("text.format.schema").Raw)

	r.model.Then(r.codex.Call("capabilities", "{}"), scripted.Say("That took two requests."))
	over := r.ends(r.boss.SendWork(session.Session, "Go on."), model.WorkBudgetExceeded)
	require.EqualValues(t, 2*scripted.ResponseTokens, over.Usage.Tokens)
}

func codexSaysWhyItFailed(t *testing.T, r *codexRig) {
	r.model.Then(scripted.Do(scripted.Action{Tool: scripted.ResponsesFailure, Text: "dummy-engines-key may not ask that"}))
	require.Contains(t, r.ends(r.boss.RunWork(`{"definition":"scripting"}`, "Ask.").Work, model.WorkFailed).Reason, "[redacted] may not ask that")
	require.Contains(t, r.ends(r.boss.RunWork(`{"definition":"stranger"}`, "Ask.").Work, model.WorkFailed).Reason, "codex login")
}
