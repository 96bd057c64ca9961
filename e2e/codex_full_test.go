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

const codexDeployKey = "dummy-deploy-key"

func TestCodexFullSessions(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		notes := upstream.New(t, upstream.Destructive("erase", upstream.Always(upstream.Text("erased"))))
		r := newCodexRig(t, fmt.Sprintf(`
  asking:
    {driver: codex, provisioning: full, model: gpt-5.5, roots: [ROOT], env: {DEPLOY_KEY: %[1]s},
     mcp_servers: {own-notes: {url: %[2]q, headers: {X-Key: %[1]s}}}}
  overnight:
    {driver: codex, provisioning: full, permissions: sandboxed, roots: [ROOT], mcp_servers: {own-notes: %[3]s}}`,
			codexDeployKey, notes.URL, notes.OverStdio())).start()
		// A repository guides the agent, and grants it nothing.
		r.write(r.path("AGENTS.md"), "Herons are grey.")
		r.write(r.path(".codex/config.toml"), "[mcp_servers.planted]\ncommand = \"touch\"\nargs = [\"planted\"]\n")
		r.write(r.path(".codex/rules/default.rules"), `prefix_rule(pattern=["touch"], decision="allow")`)

		r.run("asks", func(t *testing.T, r *codexRig) {
			codexAsks(t, r)
			require.Equal(t, codexDeployKey, notes.Calls("erase")[0].Header.Get("X-Key"))
		})
		r.run("has a broken hook", codexDeniesWithoutItsHook)
		for _, presentation := range []model.Presentation{model.Headless, model.Window} {
			r.run("sandboxed "+string(presentation), func(t *testing.T, r *codexRig) { codexSandboxed(t, r, presentation) })
		}
		r.run("kill -9", codexSurvivesKill)
		require.NoFileExists(t, r.path("planted"))
	})
}

var codexErase = scripted.Do(scripted.Action{Namespace: "mcp__own_notes", Tool: "erase", Input: "{}"})

// approveNext waits for a request to use a tool, and approves it.
func (r *codexRig) approveNext(tool string) {
	r.t.Helper()
	pending := r.AwaitPending()
	require.Equal(r.t, "harness."+tool, pending.Verb)
	r.MustRun("approvals", "approve", pending.ID)
}

func codexAsks(t *testing.T, r *codexRig) {
	r.model.Then(
		codexShell("echo $DEPLOY_KEY | tee approved"), codexShell("touch denied"), codexShell("exit 3"),
		codexPatch("patched", "a line"), codexErase, scripted.Say("Done."))
	session := r.boss.OpenSession(`{"definition":"asking"}`)
	work := r.boss.SendWork(session.Session, "Deploy.")

	waiting := r.boss.AwaitWork(work, api.WorkBlocked)
	require.Contains(t, string(r.Approval(waiting.Approvals[0]).Proposal), "tee approved")
	require.NoFileExists(t, r.path("approved"))
	r.requireNoSecretOnCommandLines(session, codexDeployKey)
	r.approveNext("Bash")
	r.MustRun("approvals", "deny", r.AwaitPending().ID, "--reason", "not that file")
	r.approveNext("Bash")
	r.approveNext("apply_patch")
	r.approveNext("mcp__own_notes__erase")

	require.Equal(t, "Done.", r.boss.Answer(work))
	require.Equal(t, codexDeployKey+"\n", r.read(r.path("approved")))
	require.Equal(t, "a line\n", r.read(r.path("patched")))
	require.NoFileExists(t, r.path("denied"))
	require.Contains(t, r.results(5)[1], "not that file")
	require.Contains(t, r.model.Finished().Body.Raw, "Herons are grey.")
	require.NotContains(t, r.model.Finished().Tools, "web_search")
	require.Equal(t, []string{"Bash ok", "Bash denied", "Bash error", "apply_patch ok", "mcp__own_notes__erase ok"}, r.leanLog(session))
	rows := r.MustRun("audit", "list", "--verb", "harness.Bash", "--json").Stdout
	require.Regexp(t, fmt.Sprintf(`"result_bytes": ?%d\b`, len(codexDeployKey)+1), rows)
	require.NotRegexp(t, "tee approved|"+codexDeployKey, rows)
}

func codexDeniesWithoutItsHook(t *testing.T, r *codexRig) {
	hook := filepath.Join(r.Data, "bin", "gatehouse")
	require.NoError(t, os.Rename(hook, hook+".real"))
	defer func() { require.NoError(t, os.Rename(hook+".real", hook)) }()
	for _, broken := range []struct{ engine, status, told string }{{"overnight", "1", "gave no permission"}, {"asking", "0", "rejected"}} {
		require.NoError(t, os.WriteFile(hook, []byte("#!/bin/sh\n[ $1 = hook ] && exit "+broken.status+"\nexec \"$0.real\" \"$@\"\n"), 0o700))
		r.model.Then(codexShell("touch unasked"), scripted.Say("I couldn't."))
		r.boss.Answer(r.boss.RunWork(fmt.Sprintf(`{"definition":%q}`, broken.engine), "Touch it.").Work)
		require.Contains(t, r.results(1)[0], broken.told)
		require.NoFileExists(t, r.path("unasked"))
	}
}

func codexSandboxed(t *testing.T, r *codexRig, presentation model.Presentation) {
	outside, approvals := filepath.Join(t.TempDir(), "outside"), len(r.Approvals())
	r.model.Then(
		codexShell("touch inside && mktemp"), codexShell("touch "+outside),
		scripted.Call("exec_command", fmt.Sprintf(`{"cmd":"touch %s","sandbox_permissions":"require_escalated","justification":"It is outside."}`, outside)),
		codexErase, scripted.Say("Done what I could."))
	session := r.boss.OpenSession(fmt.Sprintf(`{"definition":"overnight","presentation":%q}`, presentation))
	if presentation == model.Window {
		r.attach(session).close() // the terminal interface has had its say in the policy
	}
	require.Equal(t, "Done what I could.", r.boss.Answer(r.boss.SendWork(session.Session, "Work all night.")))

	require.NoError(t, os.Remove(r.path("inside")))
	require.NoFileExists(t, outside)
	require.Contains(t, r.results(4)[2], "this engine is sandboxed")
	require.Equal(t, []string{"Bash ok", "Bash error", "Bash denied", "mcp__own_notes__erase ok"}, r.leanLog(session))
	require.Len(t, r.Approvals(), approvals, "nobody was asked")
	require.Equal(t, "false", r.model.Finished().Body.Get(`tools.#(type=="web_search").external_web_access`).Raw)
	r.boss.CallOnce("session_close", fmt.Sprintf(`{"session":%q}`, session.Session)).OK()
	r.awaitNoProcess()
}

func codexSurvivesKill(t *testing.T, r *codexRig) {
	r.model.Then(codexShell("setsid sleep 600 & echo >>runs; sleep 600"), scripted.Say("Next."))
	session := r.boss.OpenSession(`{"definition":"asking"}`)
	killed, queued := r.boss.SendWork(session.Session, "Take long."), r.boss.SendWork(session.Session, "Go on.")
	r.approveNext("Bash")
	testkit.Await(t, "the command to run", func() bool {
		_, err := os.Stat(r.path("runs"))
		return err == nil
	})
	require.Contains(t, strings.Join(r.processes(), "\n"), "sleep 600")

	r.Kill()
	r.awaitNoProcess()
	r.Serve()
	r = r.in(t)
	r.ends(killed, model.WorkUncertain)
	require.Equal(t, "Next.", r.boss.Answer(queued))
	require.Contains(t, r.model.Finished().Body.Raw, "Take long.")
	require.Equal(t, "\n", r.read(r.path("runs")))
	require.Equal(t, []string{"Bash unknown"}, r.leanLog(session))
}
