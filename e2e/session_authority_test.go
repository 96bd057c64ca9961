package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

var sessionAuthorityScenarios = map[string]func(*testing.T, *sessionRig){
	"a full engine must be named": func(t *testing.T, r *sessionRig) {
		plain := r.Client()
		plain.CallOnce("session_open", `{"spec":`+shSpec+`}`).Fails(verb.ScopeDenied)
		require.NotContains(t, enginesOf(plain, false), "sh")
		require.Contains(t, enginesOf(plain, true)["sh"].Reason, "doesn't name it")
		require.True(t, enginesOf(r.boss, false)["sh"].Ready)
		require.NotContains(t, mcpclient.Structured[api.EngineCatalog](plain.Call("session_catalog", `{}`)).Profiles, "research")
	},
	"a caller reaches what it opened, their descendants, and what it is granted": func(t *testing.T, r *sessionRig) {
		parent, p := r.openPuppet(shSpec)
		child := p.RunWork(`{"definition":"cat"}`, "from the child")
		require.Equal(t, "from the child", r.boss.Answer(child.Work))
		require.Equal(t, parent.Session, r.boss.Session(child.Session).Parent)

		stranger, granted := r.Client("--profile", "boss"), r.Client("--profile", "onlooker")
		for tool, arguments := range map[string]string{
			"session_get":    fmt.Sprintf(`{"session":%q}`, parent.Session),
			"session_await":  fmt.Sprintf(`{"work":%q}`, p.work),
			"session_join":   fmt.Sprintf(`{"works":[%q],"policy":"all_settled"}`, p.work),
			"session_send":   fmt.Sprintf(`{"session":%q,"input":"true"}`, parent.Session),
			"session_cancel": fmt.Sprintf(`{"work":%q}`, p.work),
			"session_close":  fmt.Sprintf(`{"session":%q}`, parent.Session),
		} {
			stranger.CallOnce(tool, arguments).Fails(verb.NotFound)
			p.CallOnce(tool, arguments).Fails(verb.NotFound) // nor does a session reach itself
		}
		require.Empty(t, mcpclient.Structured[api.SessionPage](stranger.Call("session_list", `{}`)).Sessions)
		require.Equal(t, api.SessionRunning, granted.Session(parent.Session).Status)
		granted.Call("session_get", fmt.Sprintf(`{"session":%q}`, child.Session)).Fails(verb.NotFound)
		// Reaching a full engine's session is not the right to drive it.
		granted.CallOnce("session_send", fmt.Sprintf(`{"session":%q,"input":"true"}`, parent.Session)).Fails(verb.ScopeDenied)
	},
	"a session has no more than its opener, at any depth": func(t *testing.T, r *sessionRig) {
		opener := r.Client("--profile", "reader")
		child := r.sendPuppet(opener, opener.OpenSession(shSpec).Session).started()
		grandchild := r.sendPuppet(child.Raw, child.OpenSession(shSpec).Session).started()
		for _, p := range []*puppet{child, grandchild} {
			require.Contains(t, p.Tools(), "shop_order")
			require.NotContains(t, p.Tools(), "shop_note")
			require.Equal(t, -32602, p.Call("shop_note", `{}`).RPCCode())
			p.CallOnce("session_open", `{"spec":{"definition":"cat"}}`).Fails(verb.ScopeDenied)
		}
		child.finish("")
		opener.Answer(child.work)
		grandchild.Call("shop_order", `{}`).OK() // it outlives the work that opened it
	},
	"work has no more than its sender, holds and role included": func(t *testing.T, r *sessionRig) {
		session := r.boss.OpenSession(shSpec).Session
		sent := r.sendPuppet(r.Client("--profile", "peer", "--person", "ada"), session).started()
		require.Equal(t, -32602, sent.Call("shop_order", `{}`).RPCCode())
		sent.Call("shop_note", `{}`).Fails(verb.ApprovalPending)
		capabilities := gjson.ParseBytes(sent.Call("capabilities", `{}`).OK().StructuredContent)
		require.Equal(t, []string{"ada", "member"}, []string{capabilities.Get("person").Str, capabilities.Get("role").Str})
		sent.finish("")

		own := r.sendPuppet(r.boss, session).started()
		own.Call("shop_order", `{}`).OK()
		own.Call("shop_note", `{}`).OK()
	},
	"revoking a token ends all that stands below it": func(t *testing.T, r *sessionRig) {
		parent, p := r.openPuppet(shSpec)
		child := r.sendPuppet(p.Raw, p.OpenSession(shSpec).Session).started()
		held := p.Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID
		p.finish("")
		r.ends(p.work, model.WorkSucceeded)
		require.Equal(t, "pending", r.Approval(held).State, "a held call outlives its attempt")

		r.MustRun("token", "revoke", r.bossToken.ID)
		require.Equal(t, http.StatusUnauthorized, child.Call("capabilities", `{}`).Status)
		require.Equal(t, "withdrawn", r.Approval(held).State)
		r.boss = r.Client("--profile", "onlooker")
		r.ends(child.work, model.WorkCancelled)
		require.True(t, child.gone())
		r.awaitClosed(parent.Session)
	},
	"an attempt's tokens are new, not interchangeable, and end with it": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		event := toolHook("PreToolUse", "use", "ls")
		status := func(path, token string) int { return mcpclient.NewRaw(t, r.URL+path, token).Post(event).Status }
		for _, path := range []string{"/hooks", "/hooks/mcp"} {
			require.Equal(t, http.StatusUnauthorized, status(path, p.token))
			require.Equal(t, http.StatusUnauthorized, status(path, r.bossToken.Token))
		}
		require.Equal(t, http.StatusUnauthorized, status("/mcp", p.hookToken))
		require.Equal(t, http.StatusUnauthorized, status("/hooks?workspace=other", p.hookToken))
		for _, token := range []string{p.token, p.hookToken} {
			require.Equal(t, http.StatusUnauthorized, getRoute(t, r.URL+"/api/v1/approvals", token).Status)
		}
		require.NotContains(t, r.MustRun("token", "list", "--json").Stdout, session.Thread)
		p.finish("")

		next := r.sendPuppet(r.boss, session.Session).started()
		require.NotContains(t, []string{p.token, p.hookToken}, next.token)
		require.Equal(t, http.StatusUnauthorized, p.Call("capabilities", `{}`).Status)
		require.Equal(t, http.StatusUnauthorized, status("/hooks", p.hookToken))
		require.Empty(t, r.toolRows(session))
		require.Empty(t, dataFilesWith(t, r.Gateway, p.token))
	},
	"an engine gets a built environment": func(t *testing.T, r *sessionRig) {
		environment := r.boss.Answer(r.boss.RunWork(shSpec, "env").Work)
		require.Contains(t, environment, "GATEHOUSE_URL="+r.URL+"\n")
		require.NotContains(t, environment, "GATEHOUSE_DATA")
	},
	"audit has one tree, and neither it nor Temporal has an input": func(t *testing.T, r *sessionRig) {
		const marker = "MARKER-of-an-input"
		session, p := r.openPuppet(shSpec)
		child := p.RunWork(`{"definition":"cat"}`, marker)
		p.Answer(child.Work)
		tree := gjson.ParseBytes(getRoute(t, r.URL+"/api/v1/executions/"+r.boss.Work(child.Work).Execution, personTokenOf(r.Gateway, "owner")).Body)
		var path []string
		for id := r.boss.Work(child.Work).Execution; id != ""; {
			entry := tree.Get(`entries.#(id=="` + id + `")`)
			path, id = append(path, entry.Get("verb").Str), entry.Get("parent").Str
		}
		require.Equal(t, []string{"session.work", "session.run", "session.work", "session.send"}, path)
		require.NotContains(t, tree.Raw, marker)
		require.NotContains(t, r.Log(), marker)
		testkit.Await(t, "the workflow to be found", func() bool { return slices.Contains(r.temporal.keywords(t, "session/"+session.Session), "sh") })
		for _, secret := range []string{marker, p.token, p.hookToken} {
			require.False(t, bytes.Contains(r.temporal.stored(t), []byte(secret)))
		}
	},
}

func enginesOf(caller *mcpclient.Raw, includeUnavailable bool) map[string]api.Engine {
	engines := map[string]api.Engine{}
	for _, engine := range mcpclient.Structured[api.EngineCatalog](caller.Call("session_catalog", fmt.Sprintf(`{"include_unavailable":%t}`, includeUnavailable))).Engines {
		engines[engine.Name] = engine
	}
	return engines
}

func sessionLimits(t *testing.T, size approvalSize) {
	r := startSessionRig(t, size, "limits: {session_depth: 2, live_sessions: 3, queued_works: 1, stall_after: 1s}\n")
	first, p := r.openPuppet(shSpec)
	child := r.sendPuppet(p.Raw, p.OpenSession(shSpec).Session).started()
	open := `{"spec":` + shSpec + `}`
	require.Contains(t, child.CallOnce("session_open", open).Fails(verb.LimitExceeded).Message, "limits.session_depth")

	third := r.boss.OpenSession(shSpec)
	require.Contains(t, r.boss.CallOnce("session_open", open).Fails(verb.LimitExceeded).Message, "limits.live_sessions")
	r.boss.CallOnce("session_close", fmt.Sprintf(`{"session":%q}`, third.Session)).OK()
	r.boss.OpenSession(shSpec)

	r.boss.SendWork(first.Session, "true")
	require.Contains(t, r.boss.CallOnce("session_send", fmt.Sprintf(`{"session":%q,"input":"true"}`, first.Session)).Fails(verb.LimitExceeded).Message, "limits.queued_works")

	testkit.Await(t, "the quiet session to show as stalled", func() bool { return r.boss.Session(first.Session).Status == api.SessionStalled })
	require.True(t, r.boss.Work(p.work).Stalled)
	testkit.Await(t, "a call to show that it is alive", func() bool {
		p.Call("shop_order", `{}`).OK()
		return r.boss.Session(first.Session).Status == api.SessionRunning
	})
}

func sessionReloaded(t *testing.T, size approvalSize) {
	r := startSessionRig(t, size, "")
	session, p := r.openPuppet(shSpec)
	queued := r.sendPuppet(r.boss, session.Session)

	r.reload(r.settings() + "gateway_only: true\n")
	require.Contains(t, enginesOf(r.boss, true)["sh"].Reason, "gateway_only")
	require.False(t, r.boss.CallOnce("session_open", `{"spec":`+shSpec+`}`).Fails(verb.Unavailable).Retryable)
	require.Equal(t, "deny", p.hook(toolHook("PreToolUse", "use", "ls")).Get("hookSpecificOutput.permissionDecision").Str)
	p.finish("")
	require.Contains(t, r.ends(queued.work, model.WorkFailed).Reason, "gateway_only")
	require.Zero(t, queued.runs())

	r.reload(strings.Replace(r.settings(), "command: [cat]", "command: [no-such-program]", 1))
	testkit.Await(t, "the catalog to say why", func() bool { return strings.Contains(enginesOf(r.boss, true)["cat"].Reason, "not on PATH") })
	r.boss.CallOnce("session_open", `{"spec":{"definition":"cat"}}`).Fails(verb.Unavailable)
}
