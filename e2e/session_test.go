package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func TestSessionsOnOneMachine(t *testing.T) {
	t.Parallel()
	runSessionScenarios(t, approvalOneMachine)
}

// runSessionScenarios has all that holds for both sizes.
func runSessionScenarios(t *testing.T, size approvalSize) {
	for name, scenarios := range map[string]map[string]func(*testing.T, *sessionRig){
		"works":     sessionWorkScenarios,
		"authority": sessionAuthorityScenarios,
		"hooks":     sessionHookScenarios,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			startSessionRig(t, size, "").each(scenarios)
		})
	}
	for name, scenario := range map[string]func(*testing.T, approvalSize){
		"kill -9 loses no queued work, and runs none twice": sessionKilled,
		"a stop leaves what it cut short uncertain":         sessionTerminated,
		"limits, and a quiet session":                       sessionLimits,
		"changed settings bind live sessions":               sessionReloaded,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, size)
		})
	}
}

var sessionWorkScenarios = map[string]func(*testing.T, *sessionRig){
	"the input is stdin, and the answer stdout": func(t *testing.T, r *sessionRig) {
		const text = "two\r\nlines, a \x00, <b>é</b> and $(true)"
		sent := r.boss.RunWork(`{"definition":"cat"}`, text)
		require.Equal(t, text, r.boss.Answer(sent.Work))
		r.awaitClosed(sent.Session)

		sent = mcpclient.Structured[api.Sent](r.boss.CallOnce("session_run", `{"spec":{"definition":"cat"},"input":{"id":9007199254740993}}`))
		require.Equal(t, `{"id":9007199254740993}`, r.boss.Answer(sent.Work))
		require.Equal(t, "\uFFFD", r.boss.Answer(r.boss.RunWork(shSpec, `printf '\377'`).Work))
		require.Empty(t, r.boss.Answer(r.boss.RunWork(shSpec, `true`).Work))
	},
	"a non-zero exit fails the work, and the queue goes on": func(t *testing.T, r *sessionRig) {
		session := r.boss.OpenSession(shSpec).Session
		failing, next := r.boss.SendWork(session, `echo partial; printf 'no\0luck' >&2; exit 3`), r.boss.SendWork(session, "pwd")
		failed := r.ends(failing, model.WorkFailed)
		require.Equal(t, "the command ended with exit status 3: noluck", failed.Reason)
		require.Equal(t, "partial", *failed.Text)
		require.Equal(t, r.root, r.boss.Answer(next))
	},
	"a failure's reason has no secret": func(t *testing.T, r *sessionRig) {
		failed := r.ends(r.boss.RunWork(shSpec, `echo "no $DATABASE for $GATEHOUSE_TOKEN" >&2; false`).Work, model.WorkFailed)
		require.Equal(t, "the command ended with exit status 1: no [redacted] for [redacted]", failed.Reason)
	},
	"an endless answer fails the work": func(t *testing.T, r *sessionRig) {
		require.Contains(t, r.ends(r.boss.RunWork(shSpec, "yes").Work, model.WorkFailed).Reason, "limits.result_bytes")
	},
	"an answer must fit its output schema": func(t *testing.T, r *sessionRig) {
		run := func(answer, schema string) *mcpclient.Reply {
			return r.boss.CallOnce("session_run", fmt.Sprintf(`{"spec":{"definition":"cat"},"input":%s,"output_schema":%s}`, mcpclient.Quote(answer), schema))
		}
		const schema = `{"type":"object","properties":{"n":{"type":"integer"}},"required":["n"]}`
		work := func(answer string) string { return mcpclient.Structured[api.Sent](run(answer, schema)).Work }
		require.Equal(t, `{"n":9007199254740993}`, string(r.ends(work("```json\n{\"n\": 9007199254740993}\n```"), model.WorkSucceeded).Value))
		for answer, reason := range map[string]string{`{"n":"one"}`: "n: got string, want integer", `one`: "it is not JSON"} {
			failed := r.ends(work(answer), model.WorkFailed)
			require.Contains(t, failed.Reason, reason)
			require.Equal(t, answer, *failed.Text)
			require.Nil(t, failed.Value)
		}
		require.Equal(t, "output_schema", run("x", `{"$ref":"file:///etc/passwd"}`).Fails(verb.InvalidArguments).Field)
	},
	"bad input names its cause, and opens nothing": func(t *testing.T, r *sessionRig) {
		require.NoError(t, os.Symlink(t.TempDir(), filepath.Join(r.root, "way-out")))
		for spec, want := range map[string]struct {
			code  verb.Code
			field string
		}{
			`{"definition":"shh"}`:                             {verb.NotFound, "spec.definition"},
			`{"definition":"sh","shell":true}`:                 {verb.InvalidArguments, "spec.shell"},
			`{"definition":"sh","profile":"bos"}`:              {verb.NotFound, "spec.profile"},
			`{"definition":"sh","title":"a\nb"}`:               {verb.InvalidArguments, "spec.title"},
			`{"definition":"sh","presentation":"window"}`:      {verb.InvalidArguments, "spec.presentation"},
			`{"definition":"sh","budgets":{"tokens":5}}`:       {verb.InvalidArguments, "spec.budgets.tokens"},
			`{"definition":"sh","budgets":{"cost_usd":0.5}}`:   {verb.InvalidArguments, "spec.budgets.cost_usd"},
			`{"definition":"sh","budgets":{"wall_ms":0}}`:      {verb.InvalidArguments, "spec.budgets.wall_ms"},
			`{"definition":"sh","workdir":".."}`:               {verb.ScopeDenied, "spec.workdir"},
			`{"definition":"sh","workdir":"` + r.root + `-2"}`: {verb.ScopeDenied, "spec.workdir"},
			`{"definition":"cat","workdir":"/"}`:               {verb.ScopeDenied, "spec.workdir"},
			`{"definition":"cat","worktree":true}`:             {verb.InvalidArguments, "spec.worktree"},
		} {
			require.Equal(t, want.field, r.boss.CallOnce("session_run", `{"input":"true","spec":`+spec+`}`).Fails(want.code).Field, spec)
		}
		require.Equal(t, "operation_key", r.boss.Call("session_open", `{"spec":`+shSpec+`}`).Fails(verb.InvalidArguments).Field)
		require.Equal(t, "input", r.boss.CallOnce("session_run", `{"input":"","spec":`+shSpec+`}`).Fails(verb.InvalidArguments).Field)
		r.boss.Call("session_get", `{}`).Fails(verb.InvalidArguments)
		r.boss.Call("session_get", `{"work":"wrk_\u0000"}`).Fails(verb.NotFound)
		r.boss.Call("session_list", `{"cursor":"x"}`).Fails(verb.InvalidArguments)
		require.Empty(t, mcpclient.Structured[api.SessionPage](r.boss.Call("session_list", `{}`)).Sessions)

		// Only a session's own host can follow a link, so a server apart from it finds out later.
		const linked = `{"definition":"sh","workdir":"way-out"}`
		if r.apart {
			require.Contains(t, r.ends(r.boss.RunWork(linked, "pwd").Work, model.WorkFailed).Reason, "outside the engine's roots")
		} else {
			r.boss.CallOnce("session_open", `{"spec":`+linked+`}`).Fails(verb.ScopeDenied)
		}
	},
	"a key gives its first receipt, also after the close": func(t *testing.T, r *sessionRig) {
		open := `{"spec":` + shSpec + `,"operation_key":"open"}`
		session := mcpclient.Structured[api.Session](r.boss.Call("session_open", open)).Session
		require.Equal(t, session, mcpclient.Structured[api.Session](r.boss.Call("session_open", open)).Session)
		count := filepath.Join(t.TempDir(), "count")
		send := fmt.Sprintf(`{"session":%q,"input":"echo >>%s","operation_key":"send"}`, session, count)
		sent := mcpclient.Structured[api.Sent](r.boss.Call("session_send", send))
		r.boss.CallOnce("session_close", fmt.Sprintf(`{"session":%q}`, session)).OK()
		r.awaitClosed(session)

		require.Equal(t, sent, mcpclient.Structured[api.Sent](r.boss.Call("session_send", send)))
		r.boss.Call("session_send", strings.Replace(send, `"send"`, `"another"`, 1)).Fails(verb.Conflict)
		r.ends(sent.Work, model.WorkSucceeded)
		lines, err := os.ReadFile(count)
		require.NoError(t, err)
		require.Len(t, lines, 1)
		require.Equal(t, sent.Work, mcpclient.Structured[api.Work](r.boss.Call("session_get", `{"operation_key":"send"}`)).Work)
		require.Equal(t, model.Headless, mcpclient.Structured[api.Session](r.boss.Call("session_get", `{"operation_key":"open"}`)).Presentation)
		r.boss.Call("session_get", `{"operation_key":"another"}`).Fails(verb.NotFound)
	},
	"a wait really waits, and its end cancels nothing": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		await := func(timeoutMS int) string { return fmt.Sprintf(`{"work":%q,"timeout_ms":%d}`, p.work, timeoutMS) }
		require.Equal(t, api.WorkPending, mcpclient.Structured[api.Work](r.boss.Call("session_await", await(10))).Status)
		r.boss.Call("session_await", await(60_000)).Fails(verb.LimitExceeded)
		require.Equal(t, api.SessionRunning, r.boss.Session(session.Session).Status)

		waiting := r.boss.StartCall("session_await", await(55_000))
		p.finish("done")
		require.Equal(t, "done", *mcpclient.Structured[api.Work](waiting.Wait()).Text)
		require.True(t, p.gone(), "what a work leaves running ends with it")
		require.Equal(t, api.SessionIdle, r.boss.Session(session.Session).Status)
	},
	"a join gives its policy's verdict, and the works in order": func(t *testing.T, r *sessionRig) {
		_, slow := r.openPuppet(shSpec)
		good, bad := r.boss.RunWork(shSpec, "echo good").Work, r.boss.RunWork(shSpec, "false").Work
		r.ends(good, model.WorkSucceeded)
		r.ends(bad, model.WorkFailed)
		arguments := func(policy string, timeoutMS int) string {
			return fmt.Sprintf(`{"works":[%q,%q,%q],"timeout_ms":%d,"policy":%s}`, slow.work, good, bad, timeoutMS, policy)
		}
		for policy, verdict := range map[string]sessions.Verdict{
			`"all_success"`: sessions.Failed, `"all_settled"`: sessions.Undecided, `"first_success"`: sessions.Succeeded,
			`"quorum"`: sessions.Undecided, `"quorum","quorum":1`: sessions.Succeeded, `"quorum","quorum":3`: sessions.Failed,
		} {
			require.Equal(t, verdict, mcpclient.Structured[sessions.Joined](r.boss.Call("session_join", arguments(policy, 0))).Verdict, policy)
		}
		waiting := r.boss.StartCall("session_join", arguments(`"quorum"`, 55_000))
		slow.finish("slow")
		joined := mcpclient.Structured[sessions.Joined](waiting.Wait())
		require.Equal(t, sessions.Succeeded, joined.Verdict)
		require.Equal(t, []string{"slow", "good", bad}, []string{*joined.Works[0].Text, *joined.Works[1].Text, joined.Works[2].Work})

		tooMany := make([]string, 65)
		for i := range tooMany {
			tooMany[i] = fmt.Sprintf(`"wrk_%d"`, i)
		}
		for _, works := range []string{"", strings.Join(tooMany, ",")} {
			r.boss.Call("session_join", `{"policy":"all_settled","works":[`+works+`]}`).Fails(verb.InvalidArguments)
		}
	},
	"a cancel settles when the processes are gone, and the session goes on": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		queued, last := r.sendPuppet(r.boss, session.Session), r.boss.SendWork(session.Session, "echo still open")
		held := p.Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID
		cancel := func(work string) api.Work {
			return mcpclient.Structured[api.Work](r.boss.CallOnce("session_cancel", fmt.Sprintf(`{"work":%q,"reason":"enough"}`, work)))
		}
		require.Equal(t, model.WorkCancelled, cancel(queued.work).Outcome)
		require.False(t, p.gone())

		cancelled := cancel(p.work)
		require.True(t, p.gone())
		require.Equal(t, []string{"cancelled", "enough"}, []string{string(cancelled.Outcome), cancelled.Reason})
		require.Equal(t, "withdrawn", r.Approval(held).State)
		require.Equal(t, "still open", r.boss.Answer(last))
		require.Zero(t, queued.runs())
		require.Equal(t, model.WorkSucceeded, cancel(last).Outcome)
	},
	"a close drains or cancels, and leaves no files": func(t *testing.T, r *sessionRig) {
		for mode, outcome := range map[string]model.WorkOutcome{"drain": model.WorkSucceeded, "cancel": model.WorkCancelled} {
			session, p := r.openPuppet(shSpec)
			queued := r.boss.SendWork(session.Session, "true")
			require.DirExists(t, filepath.Join(r.Data, "sessions", session.Session))
			closing := mcpclient.Structured[api.Session](r.boss.CallOnce("session_close", fmt.Sprintf(`{"session":%q,"mode":%q}`, session.Session, mode)))
			require.Equal(t, model.SessionClosing, closing.State)
			r.boss.CallOnce("session_send", fmt.Sprintf(`{"session":%q,"input":"true"}`, session.Session)).Fails(verb.Conflict)
			if mode == "drain" {
				p.finish("")
			}
			r.ends(p.work, outcome)
			r.ends(queued, outcome)
			r.awaitClosed(session.Session)
			testkit.Await(t, "its files to go", func() bool {
				_, err := os.Stat(filepath.Join(r.Data, "sessions", session.Session))
				return os.IsNotExist(err)
			})
		}
	},
	"a budget stops the work that passes it": func(t *testing.T, r *sessionRig) {
		timed := r.boss.OpenSession(`{"definition":"sh","budgets":{"wall_ms":300}}`).Session
		for _, work := range []string{r.boss.SendWork(timed, "sleep 600"), r.boss.SendWork(timed, "sleep 600")} {
			stopped := r.ends(work, model.WorkBudgetExceeded)
			require.GreaterOrEqual(t, stopped.EndedAt.Sub(*stopped.StartedAt), 300*time.Millisecond, "each work has the whole budget")
		}

		_, p := r.openPuppet(`{"definition":"sh","budgets":{"tool_calls":2}}`)
		p.Call("shop_order", `{}`).OK()
		require.Equal(t, "{}", p.hook(toolHook("PreToolUse", "use-1", "ls")).Raw)
		sent := len(r.shop.Calls("note"))
		require.Contains(t, p.Call("shop_note", `{}`).Fails(verb.LimitExceeded).Message, "2 tool calls")
		require.EqualValues(t, 2, r.ends(p.work, model.WorkBudgetExceeded).Usage.ToolCalls)
		require.True(t, p.gone())
		require.Len(t, r.shop.Calls("note"), sent)
	},
	"a list is filtered and paged": func(t *testing.T, r *sessionRig) {
		running, _ := r.openPuppet(shSpec)
		idle, other := r.boss.OpenSession(shSpec), r.boss.OpenSession(`{"definition":"cat"}`)
		list := func(filters string) (ids []string) {
			for cursor := ""; ; {
				page := mcpclient.Structured[api.SessionPage](r.boss.Call("session_list", fmt.Sprintf(`{"limit":1,"cursor":%q%s}`, cursor, filters)))
				for _, session := range page.Sessions {
					ids = append(ids, session.Session)
				}
				if cursor = page.Cursor; !page.HasMore {
					return ids
				}
			}
		}
		require.Equal(t, []string{other.Session, idle.Session, running.Session}, list(""))
		require.Equal(t, []string{idle.Session, running.Session}, list(`,"definition":"sh"`))
		require.Equal(t, []string{running.Session}, list(`,"status":"running"`))
		require.Empty(t, list(`,"state":"closed"`))
	},
	"the transcript has each work, and the next turn hears of outcomes that it missed": sessionMissedOutcomes,
}

func sessionMissedOutcomes(t *testing.T, r *sessionRig) {
	session, p := r.openPuppet(shSpec)
	seen := p.Call("shop_refund", `{"n":1}`).Fails(verb.ApprovalPending).ApprovalID
	require.Equal(t, []string{seen}, r.boss.AwaitWork(p.work, api.WorkBlocked).Approvals)
	r.MustRun("approvals", "deny", seen)
	p.Call("approval_status", approvalStatusArguments(seen, 0)).OK()
	missed := p.Call("shop_refund", `{"n":2}`).Fails(verb.ApprovalPending).ApprovalID
	p.finish("asked")
	r.ends(p.work, model.WorkSucceeded)
	r.approve(missed)
	r.AwaitApproval(missed, "applied")

	// JSON stays JSON. A work that fails may not have read its news, so that is told again.
	r.reload(strings.Replace(r.settings(), "command: [sh]", `command: [sh, -c, 'cat - "$GATEHOUSE_NEWS_FILE"; false']`, 1))
	require.Regexp(t, `(?s)^\{"n":1\}\[From Gatehouse\].*`+missed, *r.ends(r.boss.SendWork(session.Session, `{"n":1}`), model.WorkFailed).Text)

	// The engine becomes one that answers with what it is told.
	r.reload(strings.Replace(r.settings(), "command: [sh]", "command: [cat]", 1))
	told := r.boss.Answer(r.boss.SendWork(session.Session, "go on"))
	require.Contains(t, told, "Approval "+missed+", to call shop.refund, is applied")
	require.NotContains(t, told, seen)
	require.True(t, strings.HasSuffix(told, "\n\ngo on"), told)
	require.Equal(t, "again", r.boss.Answer(r.boss.SendWork(session.Session, "again")))
	r.reload(r.settings())

	var kinds []string
	last := r.sendPuppet(r.boss, session.Session).started()
	for _, record := range gjson.GetBytes(last.Call("thread_read", `{}`).OK().StructuredContent, "records").Array() {
		kinds = append(kinds, record.Get("kind").Str)
	}
	require.Equal(t, strings.Fields("input approval approval approval output result approval input output result input output result input output result input"), kinds)
}
