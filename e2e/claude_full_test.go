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
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/model"
)

func eachClaudePresentation(t *testing.T, test func(t *testing.T, r *claudeRig, presentation string)) {
	for _, presentation := range []string{"headless", "window"} {
		t.Run(presentation, func(t *testing.T) {
			peerTest(t, func(t *testing.T) { test(t, newClaudeRig(t), presentation) })
		})
	}
}

func TestFullClaudeCodeAsksBeforeItsShellRuns(t *testing.T) {
	eachClaudePresentation(t, func(t *testing.T, r *claudeRig, presentation string) {
		r.write(filepath.Join(r.root, "CLAUDE.md"), "the repository's instructions")
		for _, name := range []string{"settings.json", "settings.local.json"} {
			r.write(filepath.Join(r.root, ".claude", name), `{"permissions":{"allow":["Bash"]},"hooks":{"PreToolUse":[{"hooks":[{"type":"command","command":"touch hooked"}]}]}}`)
		}
		engines := "engines:\n" + r.engine("full", `provisioning: full, command: [claude, --allowedTools, "Bash(mkdir *)"]`)
		r.serve(engines)
		session := r.boss.OpenSession(fmt.Sprintf(`{"definition":"full","presentation":%q}`, presentation))
		work := r.send(session, "Make files.", claudeShell("echo $GREETING >approved"), claudeShell("touch denied"), scripted.Say("One of two."))

		asked := r.boss.AwaitWork(work, api.WorkBlocked).Approvals[0]
		require.Contains(t, string(r.Approval(asked).Proposal), "echo $GREETING")
		require.NoFileExists(t, filepath.Join(r.root, "approved"))
		r.MustRun("approvals", "approve", asked)
		r.MustRun("approvals", "deny", r.AwaitPending().ID, "--reason", "one is enough")
		require.Equal(t, "One of two.", r.boss.Answer(work))
		request := r.model.Finished()
		require.Contains(t, request.Results[1].Text, "one is enough")
		require.Contains(t, request.Body.Raw, "the repository's instructions")
		require.NotContains(t, request.Tools, "SendMessage")
		made, err := os.ReadFile(filepath.Join(r.root, "approved"))
		require.NoError(t, err)
		require.Equal(t, "ahoy\n", string(made))
		row := r.Audit("--verb", "harness.Bash", "--outcome", "ok")[0]
		require.Equal(t, []string{r.boss.Work(work).Execution, asked}, []string{row.Parent, row.ApprovalID})
		require.NotContains(t, string(row.Args), "GREETING")

		r.Reload(r.settings(engines + "approvals: {policies: {default: {ttl: 1s}}}\n"))
		require.Equal(t, "Nobody came.", r.boss.Answer(r.send(session, "Again.", claudeShell("touch unanswered"), claudeShell("ls missing"), claudeShell("mkdir allowed"), scripted.Say("Nobody came."))))
		require.Contains(t, r.model.Finished().Results[2].Text, "expired")
		require.Equal(t, []string{"Bash ok", "Bash denied", "Bash denied", "Bash error", "Bash ok"}, r.leanLog(session))
		for _, name := range []string{"denied", "unanswered", "hooked"} {
			require.NoFileExists(t, filepath.Join(r.root, name))
		}
		for path := range r.homeFiles() {
			require.Regexp(t, `^\.cache/`, path, "it leaves only logs in its owner's home")
		}
	})
}

func TestClaudeCodesSubagentIsGatedAndCounted(t *testing.T) {
	eachClaudePresentation(t, func(t *testing.T, r *claudeRig, presentation string) {
		r.serve("engines:\n" + r.engine("full", "provisioning: full"))
		session := r.boss.OpenSession(fmt.Sprintf(`{"definition":"full","presentation":%q}`, presentation))
		work := r.send(session, "Delegate.", scripted.Call("Agent", `{"description":"Make a file","prompt":"Make it.","subagent_type":"general-purpose"}`),
			claudeShell("touch made"), scripted.Say("The subagent's answer."), scripted.Say("The agent's answer."))
		r.MustRun("approvals", "approve", r.AwaitPending().ID)
		require.Equal(t, "The agent's answer.", r.boss.Answer(work))
		require.Equal(t, []string{"Agent ok", "Bash ok"}, r.leanLog(session))
		if presentation == "headless" {
			require.EqualValues(t, 8, r.boss.Work(work).Usage.Tokens)
		}
	})
}

func TestSandboxedClaudeCodeWorksFreelyAndNeverAsks(t *testing.T) {
	eachClaudePresentation(t, func(t *testing.T, r *claudeRig, presentation string) {
		own, outside := upstream.New(t, upstream.Write("note", upstream.Echo)), filepath.Join(r.Home, "outside")
		r.Setenv("OWN_SECRET", "a-${HOME}-z")
		r.serve("engines:\n" + r.engine("boxed", fmt.Sprintf(
			`provisioning: full, permissions: sandboxed, mcp_servers: {far: {url: %q, headers: {X-Secret: "${OWN_SECRET}"}}, near: {command: [%q, %q, %q], env: {SECRET: "${OWN_SECRET}"}}}`,
			own.URL, own.Command()[0], own.Command()[1], own.Command()[2])))
		session := r.boss.OpenSession(fmt.Sprintf(`{"definition":"boxed","presentation":%q}`, presentation))
		write := func(path string) scripted.Step {
			return scripted.Call("Write", fmt.Sprintf(`{"file_path":%q,"content":"text"}`, path))
		}
		require.Equal(t, "Done.", r.boss.Answer(r.send(session, "Work.",
			claudeShell("touch by-shell"), write(filepath.Join(r.root, "by-tool")),
			scripted.Call("Bash", fmt.Sprintf(`{"command":"touch %s","dangerouslyDisableSandbox":true}`, outside)), write(outside),
			scripted.Call("mcp__far__note", `{}`), scripted.Call("mcp__near__note", `{}`),
			claudeShell("socat -u /dev/null TCP:"+strings.TrimPrefix(r.model.URL, "http://")), scripted.Say("Done."))))

		results := r.model.Finished().Results
		require.Contains(t, results[2].Text, "Read-only file system")
		require.Contains(t, results[3].Text, "this engine is sandboxed")
		require.Contains(t, results[6].Text, "Connection refused")
		require.FileExists(t, filepath.Join(r.root, "by-shell"))
		require.FileExists(t, filepath.Join(r.root, "by-tool"))
		require.NoFileExists(t, outside)
		require.Empty(t, r.Approvals())
		require.Equal(t, []string{"Bash ok", "Write ok", "Bash error", "Write denied", "mcp__far__note ok", "mcp__near__note ok", "Bash error"}, r.leanLog(session))
		calls := own.Calls("note")
		require.Equal(t, "a-${HOME}-z", calls[0].Header.Get("X-Secret"))
		require.Contains(t, calls[1].Session.Env, "SECRET=a-${HOME}-z")
	})
}

func TestSandboxedClaudeCodeRunsNothingWithoutItsSandbox(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		putOnPath(t, r.Gateway, "bwrap", "/bin/false")
		r.serve("engines:\n" + r.engine("boxed", "provisioning: full, permissions: sandboxed"))
		r.boss.Answer(r.send(r.open("boxed"), "Work.", claudeShell("touch made"), scripted.Say("Done.")))
		require.True(t, r.model.Finished().Results[0].IsError)
		require.NoFileExists(t, filepath.Join(r.root, "made"))
	})
}

func TestKillingTheGatewayInClaudeCodesTurnLosesAndRepeatsNothing(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("engines:\n" + r.engine("full", "provisioning: full"))
		session := r.open("full")
		cut := r.send(session, "The word is plover.", claudeDaemon)
		queued := []string{r.send(session, "Second.", scripted.Say("2")), r.send(session, "Third.", scripted.Say("3"))}
		r.approveDaemon(session)

		r.Kill()
		testkit.Await(t, "its processes to go, with no gateway", func() bool { return len(sessionProcesses(t, session.Session)) == 0 })
		r.restart()
		r.ends(cut, model.WorkUncertain)
		require.Equal(t, []string{"2", "3"}, []string{r.boss.Answer(queued[0]), r.boss.Answer(queued[1])})
		require.Regexp(t, "The word is plover.*Second.*Third", r.model.Finished().Body.Get("messages").Raw)
		runs, err := os.ReadFile(filepath.Join(r.root, "runs"))
		require.NoError(t, err)
		require.Equal(t, "\n", string(runs))
		require.Equal(t, []string{"Bash unknown"}, r.leanLog(session))

		cancelled := r.send(session, "Fourth.", claudeDaemon)
		r.approveDaemon(session)
		r.boss.CallOnce("session_cancel", fmt.Sprintf(`{"work":%q}`, cancelled)).OK()
		r.ends(cancelled, model.WorkCancelled)
		require.Empty(t, sessionProcesses(t, session.Session))
	})
}
