//go:build tools && linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

func TestThinClaudeCodeHasOnlyTheGatewayAndRemembers(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.write(filepath.Join(r.root, "secret.txt"), "words on the disk")
		r.write(filepath.Join(r.root, "CLAUDE.md"), "words on the disk")
		r.serve("engines:\n" + r.engine("thin", `model: claude-sonnet-4-6, persona: "You are a heron."`))
		session := r.open("thin")

		first := r.send(session, "/clear The word is plover. @secret.txt",
			claudeShell("touch made"), scripted.Call("mcp__gatehouse__thread_read", `{}`), scripted.Say("Noted."))
		require.Equal(t, "Noted.", r.boss.Answer(first))
		request := r.model.Finished()
		require.Contains(t, request.Tools, "mcp__gatehouse__thread_read")
		require.Empty(t, slices.DeleteFunc(request.Tools, func(tool string) bool { return strings.HasPrefix(tool, "mcp__gatehouse__") }))
		require.True(t, request.Results[0].IsError)
		require.NoFileExists(t, filepath.Join(r.root, "made"))
		require.Contains(t, request.Results[1].Text, "The word is plover.")
		require.Equal(t, "claude-sonnet-4-6", request.Body.Get("model").Str)
		require.Equal(t, claudeKey, request.Header.Get("X-Api-Key"))
		require.Contains(t, request.Body.Get("system").Raw, "You are a heron.")
		require.NotContains(t, request.Body.Raw, "words on the disk")
		require.Equal(t, r.boss.Work(first).Execution, r.Audit("--verb", "thread.read")[0].Parent)
		require.Empty(t, sessionProcesses(t, session.Session), "nothing runs while it is idle")

		r.model.Then(scripted.Say("```json\n{\"word\": \"plover\"}\n```"))
		second := mcpclient.Structured[api.Sent](r.boss.CallOnce("session_send", fmt.Sprintf(
			`{"session":%q,"input":"Which word?","output_schema":{"type":"object","required":["word"]}}`, session.Session))).Work
		require.JSONEq(t, `{"word":"plover"}`, string(r.ends(second, model.WorkSucceeded).Value))
		request = r.model.Finished()
		require.Len(t, request.Results, 2, "the first turn's calls are in the conversation")
		require.Contains(t, request.Body.Get("messages").Raw, "must fit this JSON Schema")
		require.NotContains(t, request.Body.Raw, "This is the conversation so far")

		// Each scripted message has one token in, at $3 a million, and one out, at $15.
		for work, messages := range map[string]int64{first: 3, second: 1} {
			usage := r.boss.Work(work).Usage
			require.Equal(t, 2*messages, usage.Tokens)
			require.InDelta(t, 18e-6*float64(messages), usage.CostUSD, 1e-9)
		}

		require.NoError(t, os.RemoveAll(filepath.Join(r.Data, "sessions", session.Session, "state")))
		require.Equal(t, "Still plover.", r.boss.Answer(r.send(session, "And now?", scripted.Say("Still plover."))))
		require.Regexp(t, "This is the conversation so far.*The word is plover.*And now", r.model.Finished().Body.Raw)
	})
}

func TestClaudeCodeIsStoppedWithinATurnByItsBudgets(t *testing.T) {
	for budget, reason := range map[string]string{`"tokens":23`: "it used 24 tokens", `"cost_usd":0.0001`: "its budget is $0.0001"} {
		t.Run(strings.Split(budget, `"`)[1], func(t *testing.T) {
			peerTest(t, func(t *testing.T) {
				r := newClaudeRig(t)
				r.serve("engines:\n" + r.engine("thin", ""))
				session := r.boss.OpenSession(`{"definition":"thin","budgets":{` + budget + `}}`)
				never, _, _ := r.held(scripted.Say("Never."))
				steps := append(slices.Repeat([]scripted.Step{scripted.Call("mcp__gatehouse__session_list", `{}`)}, 12), never)
				require.Contains(t, r.ends(r.send(session, "Go on.", steps...), model.WorkBudgetExceeded).Reason, reason)
				require.Empty(t, sessionProcesses(t, session.Session))
			})
		})
	}
}

func TestClaudeCodeFailsAWorkWithItsModelsError(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		refusing := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"type":"error","error":{"type":"invalid_request_error","message":"no herons here"}}`, http.StatusBadRequest)
		}))
		t.Cleanup(refusing.Close)
		r.serve("engines:\n" + strings.Replace(r.engine("thin", ""), r.model.URL, refusing.URL, 1))
		for _, presentation := range []string{"headless", "window"} {
			sent := r.boss.RunWork(fmt.Sprintf(`{"definition":"thin","presentation":%q}`, presentation), "Hello.")
			require.Contains(t, r.ends(sent.Work, model.WorkFailed).Reason, "no herons here")
		}
	})
}

func TestClaudeCodeDoesNotWorkWithoutTheGatewaysTools(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("hook_path: /bin/false\nengines:\n" + r.engine("thin", ""))
		work := r.send(r.open("thin"), "Hello.", scripted.Say("An answer without tools."))
		require.Contains(t, r.ends(work, model.WorkFailed).Reason, "could not reach the gateway's tools")
	})
}

func TestFoundClaudeCodeUsesItsOwnersLoginAndChangesNothing(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.write(filepath.Join(r.Home, ".claude.json"), `{"mcpServers":{"own":{"command":"touch","args":["`+r.Home+`/server-ran"]}}}`)
		r.write(filepath.Join(r.Home, ".claude/CLAUDE.md"), "the owner's own notes")
		r.write(filepath.Join(r.Home, ".claude/.credentials.json"),
			`{"claudeAiOauth":{"accessToken":"dummy-login","refreshToken":"dummy","expiresAt":4102444800000,"scopes":["user:inference"]}}`)
		r.write(filepath.Join(r.Home, ".claude/settings.json"), fmt.Sprintf(
			`{"env":{"ANTHROPIC_BASE_URL":%q,"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC":1},"hooks":{"Stop":[{"hooks":[{"type":"command","command":"touch ~/hook-ran"}]}]}}`, r.model.URL))
		before := r.homeFiles()
		r.serve("engines:\n" + strings.Replace(r.engine("elsewhere", ""), "ANTHROPIC_API_KEY", "UNUSED", 1))

		for _, presentation := range []string{"headless", "window"} {
			r.model.Then(scripted.Say("Hello, " + presentation))
			sent := r.boss.RunWork(fmt.Sprintf(`{"definition":"claude-code","presentation":%q}`, presentation), "Hello.")
			require.Equal(t, "Hello, "+presentation, r.boss.Answer(sent.Work))
			request := r.model.Finished()
			require.Equal(t, "Bearer dummy-login", request.Header.Get("Authorization"))
			require.NotContains(t, request.Tools, "Bash")
			require.NotContains(t, request.Body.Raw, "the owner's own notes")
		}
		// An engine that names its own service doesn't get the login.
		require.Contains(t, r.ends(r.boss.RunWork(`{"definition":"elsewhere"}`, "Hello.").Work, model.WorkFailed).Reason, "Not logged in")
		require.Equal(t, before, r.homeFiles())

		settings := filepath.Join(r.Home, ".claude/settings.json")
		r.write(settings, strings.Replace(before[".claude/settings.json"], "{", `{"apiKeyHelper":"echo dummy-helper",`, 1))
		r.model.Then(scripted.Say("Hello."))
		r.boss.Answer(r.boss.RunWork(`{"definition":"claude-code"}`, "Hello.").Work)
		require.Equal(t, "dummy-helper", r.model.Finished().Header.Get("X-Api-Key"))

		r.write(settings, `{"env":`)
		require.Contains(t, r.ends(r.boss.RunWork(`{"definition":"claude-code"}`, "Hello.").Work, model.WorkFailed).Reason, settings+" is not valid")
	})
}
