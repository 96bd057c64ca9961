//go:build tools && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

func (r *claudeRig) openWindow(engine string) api.Session {
	r.t.Helper()
	return r.boss.OpenSession(fmt.Sprintf(`{"definition":%q,"presentation":"window"}`, engine))
}

// harnessOf returns the id of the one process that is a window's Claude Code.
func (r *claudeRig) harnessOf(session api.Session) string {
	r.t.Helper()
	var found []string
	for id, line := range sessionProcesses(r.t, session.Session) {
		if strings.Contains(line, "--mcp-config") {
			found = append(found, id)
		}
	}
	require.Len(r.t, found, 1)
	return found[0]
}

// typedWork waits for the nth work that a person has typed, counting from 1.
func (r *claudeRig) typedWork(session api.Session, n int) string {
	r.t.Helper()
	var typed []string
	testkit.Await(r.t, "a typed work", func() bool {
		typed = nil
		for _, row := range slices.Backward(r.Audit("--thread", session.Thread, "--verb", "session.work")) {
			if args := gjson.ParseBytes(row.Args); args.Get("typed").Bool() {
				typed = append(typed, args.Get("work").Str)
			}
		}
		return len(typed) >= n
	})
	return typed[n-1]
}

// inputsOf returns a work's inputs from the transcript, as the session's own agent reads it.
func (r *claudeRig) inputsOf(session api.Session, works ...string) (inputs []string) {
	r.t.Helper()
	r.boss.Answer(r.send(session, "Read your thread.", scripted.Call("mcp__gatehouse__thread_read", `{"limit":100}`), scripted.Say("Read.")))
	results := r.model.Finished().Results
	for _, record := range gjson.Get(results[len(results)-1].Text, `records.#(kind=="input")#`).Array() {
		if slices.Contains(works, record.Get("work").Str) {
			inputs = append(inputs, record.Get("text").Str)
		}
	}
	return inputs
}

func TestAClaudeCodeWindowTakesFifteenWorksAcrossADetachAndARestart(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("engines:\n" + r.engine("thin", ""))
		session := r.openWindow("thin")
		var works []string
		send := func(n int, first ...scripted.Step) {
			for range n {
				number := len(works) + 1
				works = append(works, r.send(session, fmt.Sprintf("Task %02d.\nIts \"second\" line; $(true)", number), append(first, scripted.Say(fmt.Sprintf("Answer %02d.", number)))...))
			}
		}
		await := func() {
			for i, work := range works {
				require.Equal(t, fmt.Sprintf("Answer %02d.", i+1), r.boss.Answer(work))
			}
		}
		send(1)
		await()
		harness, viewer := r.harnessOf(session), attachWindow(t, r.Gateway, session.Session)
		viewer.write("half a thou")
		send(4)
		await()
		viewer.awaitText("Answer 05.")
		viewer.detach()
		send(2)
		await()

		// The gateway dies during a turn, with works queued, and is back for that turn's call.
		call, asked, release := r.held(scripted.Call("mcp__gatehouse__session_list", `{}`))
		send(1, call)
		send(3)
		testkit.Receive(t, "the eighth work", asked)
		r.restart()
		release()
		await()
		require.Equal(t, r.boss.Work(works[7]).Execution, r.Audit("--verb", "session.list", "--outcome", "ok")[0].Parent)

		attachWindow(t, r.Gateway, session.Session).close()
		require.Zero(t, r.Terminate())
		r.restart()
		send(4)
		await()
		require.Equal(t, harness, r.harnessOf(session))
		conversation := r.model.Finished().Body.Get("messages").Raw
		for i := range 15 {
			require.Equal(t, 1, strings.Count(conversation, fmt.Sprintf(`Task %02d.\nIts \"second\" line; $(true)`, i+1)))
		}
		require.NotContains(t, conversation, "half a thou")

		r.model.Then(scripted.Say("A whole answer."))
		viewer = attachWindow(t, r.Gateway, session.Session)
		viewer.write("ght, finished")
		viewer.press("Enter")
		typed := r.typedWork(session, 1)
		require.Equal(t, "A whole answer.", r.boss.Answer(typed))
		require.Equal(t, []string{"half a thought, finished"}, r.inputsOf(session, typed))
	})
}

func TestAPersonInterruptsAndTypesDuringAClaudeCodeWindowsTurn(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("engines:\n" + r.engine("thin", ""))
		session := r.openWindow("thin")
		never, asked, _ := r.held(scripted.Say("Never."))
		interrupted := r.send(session, "First.", never)
		testkit.Receive(t, "the first work", asked)
		viewer := attachWindow(t, r.Gateway, session.Session)
		r.model.Then(scripted.Say("For the impatient."))
		viewer.write("do this instead")
		viewer.press("Enter")
		viewer.awaitText("queued")
		viewer.press("Escape")
		require.Contains(t, r.ends(interrupted, model.WorkCancelled).Reason, "a person interrupted it")
		instead := r.typedWork(session, 1)
		require.Equal(t, "For the impatient.", r.boss.Answer(instead))

		slow, asked, release := r.held(scripted.Say("For the second."))
		second := r.send(session, "Second.", slow, scripted.Call("mcp__gatehouse__session_list", `{}`), scripted.Say("For the person."))
		third := r.send(session, "Third.", scripted.Say("For the third."))
		testkit.Receive(t, "the second work", asked)
		viewer.write("typed meanwhile")
		viewer.press("Enter")
		viewer.awaitText("queued")
		release()
		typed := r.typedWork(session, 2)
		require.Equal(t, []string{"For the second.", "For the person.", "For the third."}, []string{r.boss.Answer(second), r.boss.Answer(typed), r.boss.Answer(third)})
		require.Equal(t, []string{"do this instead", "typed meanwhile"}, r.inputsOf(session, instead, typed))

		require.Contains(t, r.ends(r.send(session, strings.Repeat("long ", 20_000)), model.WorkFailed).Reason, "send it to a headless session")

		// A person may end the harness. The next work brings it back.
		viewer.write("/exit")
		viewer.press("Enter")
		testkit.Await(t, "the window to close", func() bool { return !r.boss.Session(session.Session).Window.Open })
		require.Empty(t, sessionProcesses(t, session.Session))
		require.Equal(t, "Back.", r.boss.Answer(r.send(session, "Fourth.", scripted.Say("Back."))))
		require.Len(t, r.model.Finished().Results, 2, "the earlier calls are in the conversation")
	})
}

func TestAClaudeCodeWindowsAnswerOutlastsALongAbsenceOfTheGateway(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("engines:\n" + r.engine("full", "provisioning: full"))
		session := r.openWindow("full")
		call, asked, release := r.held(claudeShell("touch unrecorded"))
		work := r.send(session, "Work.", call, scripted.Say("The real answer."))
		testkit.Receive(t, "the work", asked)
		viewer := attachWindow(t, r.Gateway, session.Session)
		r.Kill()
		release()
		viewer.awaitText("Stop hook failed")
		r.restart()
		require.Equal(t, "The real answer.", r.boss.Answer(work))
		require.Contains(t, r.model.Finished().Results[0].Text, "Gatehouse gave no permission")
		require.NoFileExists(t, filepath.Join(r.root, "unrecorded"))
	})
}

func TestAPersonAnswersClaudeCodesDialogAtTheTerminal(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("engines:\n" + r.engine("full", "provisioning: full"))
		session := r.openWindow("full")
		work := r.send(session, "Work.", claudeShell("touch made"), scripted.Say("Made."))
		asked := r.boss.AwaitWork(work, api.WorkBlocked).Approvals[0]
		viewer := attachWindow(t, r.Gateway, session.Session)
		viewer.awaitText("1. Yes")
		// The dialog ignores keys at first.
		testkit.Await(t, "the command to run", func() bool {
			viewer.press("Enter")
			_, err := os.Stat(filepath.Join(r.root, "made"))
			return err == nil
		})
		require.Equal(t, "Made.", r.boss.Answer(work))
		require.Equal(t, "withdrawn", r.Approval(asked).State)
		require.Equal(t, []string{"Bash ok"}, r.leanLog(session))
	})
}

func TestCancellingAndClosingAClaudeCodeWindowLeaveNoProcess(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		r.serve("engines:\n" + r.engine("full", "provisioning: full"))
		session := r.openWindow("full")
		cancelled := r.send(session, "The word is plover.", claudeDaemon)
		next := r.send(session, "Second.", scripted.Say("2"))
		processes := r.approveDaemon(session)
		r.boss.CallOnce("session_cancel", fmt.Sprintf(`{"work":%q}`, cancelled)).OK()
		r.ends(cancelled, model.WorkCancelled)
		for _, id := range processes {
			require.NoDirExists(t, "/proc/"+id)
		}
		require.Equal(t, "2", r.boss.Answer(next))
		require.Regexp(t, "The word is plover.*Second", r.model.Finished().Body.Get("messages").Raw)

		// A request for permission waits on through a restart.
		last := r.send(session, "Third.", claudeDaemon)
		r.boss.AwaitWork(last, api.WorkBlocked)
		r.restart()
		r.approveDaemon(session)
		r.boss.CallOnce("session_close", fmt.Sprintf(`{"session":%q,"mode":"cancel"}`, session.Session)).OK()
		testkit.Await(t, "the session to close", func() bool { return r.boss.Session(session.Session).State == model.SessionClosed })
		r.ends(last, model.WorkCancelled)
		require.Empty(t, sessionProcesses(t, session.Session))
		runs, err := os.ReadFile(filepath.Join(r.root, "runs"))
		require.NoError(t, err)
		require.Equal(t, "\n\n", string(runs))
	})
}

func TestASandboxedClaudeCodeWindowCommitsInItsWorktree(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		git := testkit.Repository(t, r.root)
		own := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(own, "greet"), []byte("#!/bin/sh\necho ahoy\n"), 0o700))
		engine := strings.Replace(r.engine("boxed", "provisioning: full, permissions: sandboxed"), "GREETING: ahoy", fmt.Sprintf(`PATH: "%s:${PATH}"`, own), 1)
		r.serve("engines:\n" + engine)
		session := r.boss.OpenSession(`{"definition":"boxed","presentation":"window","worktree":true}`)
		work := r.ends(r.send(session, "Commit.", claudeShell("greet >greeting && git add greeting && git commit -qm Greet"), scripted.Say("Committed.")), model.WorkSucceeded)
		require.False(t, r.model.Finished().Results[0].IsError, r.model.Finished().Results[0].Text)
		require.Equal(t, "Committed.", *work.Text)
		require.Equal(t, "ahoy", git("show", work.Worktree.Branch+":greeting"))
		require.Len(t, work.Worktree.Files, 1)
		require.NoFileExists(t, filepath.Join(r.root, "greeting"))
	})
}
