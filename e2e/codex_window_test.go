//go:build tools && linux

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

func (r *codexRig) openWindow(engine string) api.Session {
	return r.boss.OpenSession(fmt.Sprintf(`{"definition":%q,"presentation":"window"}`, engine))
}

// attach returns once Codex shows the conversation's name, below its prompt box.
func (r *codexRig) attach(session api.Session) *windowViewer {
	viewer := attachWindow(r.t, r.Gateway, session.Session)
	viewer.awaitText("· Gatehouse")
	return viewer
}

// codexSubmit pastes, since Codex would take an Enter that follows quick typing for a part of the text.
func codexSubmit(viewer *windowViewer, text string) {
	viewer.tmux("set-buffer", "--", text, ";", "paste-buffer", "-p")
	viewer.awaitText(strings.TrimSpace(text))
	viewer.press("Enter")
}

// hold adds a step that says text when it is released, and returns a function that waits until it is reached.
func (r *codexRig) hold(text string) (reached, release func()) {
	asked := make(chan struct{})
	released, release := context.WithCancel(r.t.Context())
	r.model.Then(func(scripted.Request) scripted.Action {
		close(asked)
		<-released.Done()
		return scripted.Action{Text: text}
	})
	return func() { testkit.Receive(r.t, "the model to be asked", asked) }, release
}

// codexPrompt is what the model was last told.
func codexPrompt(request scripted.Request) string {
	return request.Body.Get(`input.#(role=="user")#|@reverse|0.content.0.text`).Str
}

// typed has a person submit the prompt box, and returns the work that this is journaled as.
func (r *codexRig) typed(viewer *windowViewer, session api.Session, text, answer string) api.Work {
	r.t.Helper()
	reached, release := r.hold(answer)
	codexSubmit(viewer, text)
	reached()
	running := r.boss.Session(session.Session).Running
	release()
	work := r.ends(running, model.WorkSucceeded)
	require.True(r.t, work.Typed)
	require.Equal(r.t, answer, *work.Text)
	return work
}

func TestCodexWindowTakesFifteenWorks(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newCodexRig(t, "\n  thin: {driver: codex, model: gpt-6.3-astra, roots: [ROOT]}").start()
		session := r.openWindow("thin")
		var works []string
		send := func(count int) {
			for range count {
				works = append(works, r.boss.SendWork(session.Session, fmt.Sprintf("Question %d.", len(works))))
			}
		}
		answer := func(from, to int) {
			for i := from; i < to; i++ {
				r.model.Then(scripted.Say(fmt.Sprintf("Answer %d.", i)))
			}
		}

		viewer := r.attach(session)
		viewer.write("Half a thought,")
		answer(0, 5)
		send(5)
		r.boss.Answer(works[4])
		viewer.detach()
		viewer.close()

		// One turn ends while the gateway is away, and four works wait.
		reached, release := r.hold("Answer 5.")
		answer(6, 10)
		send(5)
		reached()
		r.Kill()
		release()
		r.Serve("--listen", testkit.FreeAddress(t))
		r = r.in(t)
		r.model.Then(codexScript(`await tools.mcp__gatehouse__thread_message({text: "Still here.", operation_key: "here"})`))
		answer(10, 15)
		send(5)
		for i, work := range works {
			require.Equal(t, fmt.Sprintf("Answer %d.", i), r.boss.Answer(work))
		}
		require.Equal(t, "ok", r.Audit("--verb", "thread.message")[0].Outcome)
		for i := range works {
			require.Equal(t, 1, strings.Count(r.model.Finished().Body.Raw, fmt.Sprintf("Question %d.", i)))
		}

		viewer = r.attach(session)
		require.EqualValues(t, 16, r.typed(viewer, session, " now whole.", "A fine thought.").Seq)
		require.Equal(t, "Half a thought, now whole.", codexPrompt(r.model.Finished()))
		require.Contains(t, r.MustRun("sessions", "show", session.Session, "--transcript").Stdout, "Half a thought, now whole.")

		// What a person starts is thin too.
		r.model.Then(codexShell("touch shell"), codexPatch("patch", "x"))
		r.typed(viewer, session, "Use a shell.", "I have none.")
		require.Contains(t, r.results(2)[0], "unsupported call")
		require.Regexp(t, "this engine is thin|No execution environment", r.results(2)[1])
		require.Equal(t, map[string]string{r.root: ""}, r.filesIn(r.root))

		viewer.close()
		r.boss.CallOnce("session_close", fmt.Sprintf(`{"session":%q}`, session.Session)).OK()
		r.awaitNoProcess()
	})
}

func TestCodexWindowGoesOnAfterMishaps(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newCodexRig(t, "\n  asking: {driver: codex, provisioning: full, roots: [ROOT]}\n  broken: {driver: codex, command: [codex, --no-such-flag]}").start()
		broken := r.boss.RunWork(`{"definition":"broken","presentation":"window"}`, "Hello.")
		require.Contains(t, r.ends(broken.Work, model.WorkFailed).Reason, "--no-such-flag")
		r.awaitNoProcess()

		session := r.openWindow("asking")
		send := func(input string, steps ...scripted.Step) string {
			r.model.Then(steps...)
			return r.boss.SendWork(session.Session, input)
		}

		// An approval waits through a restart.
		work := send("Touch it.", codexShell("touch approved"), scripted.Say("Touched."))
		r.boss.AwaitWork(work, api.WorkBlocked)
		r.requireNoSecretOnCommandLines(session)
		r.Restart()
		r = r.in(t)
		require.NoFileExists(t, r.path("approved"))
		r.approveNext("Bash")
		require.Equal(t, "Touched.", r.boss.Answer(work))
		require.FileExists(t, r.path("approved"))

		failed := send("Fail.", scripted.Do(scripted.Action{Tool: scripted.ResponsesFailure, Text: "the model is out"}))
		require.Contains(t, r.ends(failed, model.WorkFailed).Reason, "the model is out")

		viewer := r.attach(session)
		r.model.Then(codexShell("exit 3"), scripted.Say("It failed."))
		codexSubmit(viewer, "Try this.")
		r.approveNext("Bash")
		viewer.awaitText("It failed.")

		// What is typed during a turn becomes a part of it.
		work = send("Wait for me.", codexShell("true"), scripted.Say("Heard you."))
		r.boss.AwaitWork(work, api.WorkBlocked)
		codexSubmit(viewer, "One more thing.")
		viewer.awaitText("↳ One more thing.")
		r.approveNext("Bash")
		require.Equal(t, "Heard you.", r.boss.Answer(work))
		require.Equal(t, "One more thing.", codexPrompt(r.model.Finished()))
		require.Contains(t, r.MustRun("sessions", "show", session.Session, "--transcript").Stdout, "One more thing.")

		reached, _ := r.hold("Too late.")
		work = send("Take long.")
		reached()
		viewer.awaitText("to interrupt")
		viewer.press("Escape")
		r.ends(work, model.WorkCancelled)
		require.Equal(t, "After Esc.", r.boss.Answer(send("Go on.", scripted.Say("After Esc."))))

		// Work follows the person to a new conversation, which asks as well.
		onScreen := filepath.Join(r.Data, "sessions", session.Session, "state", "thread")
		first := r.read(onScreen)
		codexSubmit(viewer, "/new")
		testkit.Await(t, "a new conversation", func() bool { return r.read(onScreen) != first })
		work = send("Touch another.", codexShell("touch denied"), scripted.Say("Not touched."))
		r.MustRun("approvals", "deny", r.AwaitPending().ID)
		require.Equal(t, "Not touched.", r.boss.Answer(work))
		viewer.awaitText("Not touched.")
		require.NoFileExists(t, r.path("denied"))

		// Cancelling closes the window, which opens again on the same conversation.
		reached, _ = r.hold("Too late.")
		work = send("Take longer.")
		reached()
		r.boss.CallOnce("session_cancel", fmt.Sprintf(`{"work":%q}`, work)).OK()
		r.ends(work, model.WorkCancelled)
		work = send("Touch a third.", codexShell("touch third"), scripted.Say("Back."))
		r.approveNext("Bash")
		require.Equal(t, "Back.", r.boss.Answer(work))
		require.Equal(t, "Not touched.", r.model.Finished().Body.Get(`input.#(role=="assistant").content.0.text`).Str)
		require.Equal(t, []string{"Bash ok", "Bash error", "Bash ok", "Bash denied", "Bash ok"}, r.leanLog(session))

		// So it does after the person has quit.
		viewer = attachWindow(t, r.Gateway, session.Session)
		viewer.awaitText("• Back.")
		codexSubmit(viewer, "/quit")
		testkit.Await(t, "the window to close", func() bool { return !r.boss.Session(session.Session).Window.Open })
		require.Equal(t, "Here again.", r.boss.Answer(send("Are you there?", scripted.Say("Here again."))))
		require.Len(t, r.leanLog(session), 5, "what earlier windows did is not logged again")
	})
}
