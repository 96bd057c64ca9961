package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestEveryCallLeavesOneAuditEntry(t *testing.T) {
	t.Parallel()
	server := upstream.New(t,
		writeWithArguments("charge", "amount", "card"),
		upstream.Read("order", upstream.Echo),
		upstream.Read("failing", upstream.Always(upstream.ErrorText("no"))),
		upstream.Destructive("refund", upstream.Echo))
	const settings = "    verbs: {charge: {audit: [amount], audit_slug: payment.taken}}\napprovals: {wait: 0s}\n" +
		"profiles: {some: {verbs: ['shop.*'], approve: [shop.refund]}}\n"
	g, owner := startBehind(t, server, settings+"people: {ada: {role: member}}\n")
	token := g.Token("--person", "ada", "--profile", "some")
	client := mcpclient.Dial(t, g.MCPURL(), token.Token)
	started := time.Now().Truncate(time.Second)
	client.Call("shop_charge", `{"amount":40,"card":"4111"}`).OK()
	client.Call("shop_failing", `{}`)
	client.Call("shop_order", `{"a":1,"a":2}`)
	client.Call("thread_read", `{}`)
	client.Call("absent", `{}`)
	approval := client.Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID
	owner.Call("shop_order", `{}`).OK()
	entries := g.Audit("--thread", token.Thread)
	summarize := func(entries []gateway.AuditEntry) (lines []string) {
		for _, entry := range entries {
			lines = append(lines, entry.Verb+" "+entry.Outcome)
		}
		return lines
	}
	require.Equal(t, []string{"shop.refund held", "absent denied", "thread.read denied", "shop.order denied", "shop.failing error", "shop.charge ok"}, summarize(entries))
	charge := entries[5]

	t.Run("an entry says who did what and when", func(t *testing.T) {
		require.Equal(t, []string{"ada", token.Thread, "payment.taken"}, []string{charge.Person, charge.Thread, charge.AuditSlug})
		require.WithinRange(t, charge.At, started, time.Now())
		require.Positive(t, charge.DurationMS)
		require.JSONEq(t, `{"amount":40,"card":{"bytes":6}}`, string(charge.Args))
		require.Equal(t, "invalid_arguments", entries[3].Code)
		require.Equal(t, approval, entries[0].ApprovalID)
	})
	t.Run("it is in the activity log, the spans and the execution tree", func(t *testing.T) {
		const query = `SELECT a.audit_slug, s.args, e.thread FROM activity_logs a
			JOIN verb_spans s USING (id) JOIN skill_executions e USING (id) WHERE id = ?`
		var slug, args, thread string
		require.NoError(t, openSQLiteOf(t, g).QueryRow(query, charge.ID).Scan(&slug, &args, &thread))
		require.Equal(t, []string{"payment.taken", token.Thread}, []string{slug, thread})
		require.JSONEq(t, string(charge.Args), args)
	})
	t.Run("filters narrow the list", func(t *testing.T) {
		at := func(entry gateway.AuditEntry) string { return entry.At.Format(time.RFC3339Nano) }
		for filter, wanted := range map[string][]string{
			"--verb shop.order":                                        {"shop.order ok", "shop.order denied"},
			"--verb shop_order --person ada":                           {"shop.order denied"},
			"--outcome error":                                          {"shop.failing error"},
			"--person ada --limit 2":                                   {"shop.refund held", "absent denied"},
			"--verb shop.charge --since 1h":                            {"shop.charge ok"},
			"--verb shop.charge --until 1h":                            nil,
			"--since " + at(entries[4]) + " --until " + at(entries[2]): {"shop.order denied", "shop.failing error"},
		} {
			require.Equal(t, wanted, summarize(g.For(t).Audit(strings.Fields(filter)...)), filter)
		}
	})
	t.Run("a call through call_tool is one entry, of the verb that it names", func(t *testing.T) {
		token := g.For(t).Token()
		mcpclient.Dial(t, g.MCPURL(), token.Token).Call("call_tool", `{"name":"shop_order","arguments":{}}`).OK()
		require.Equal(t, []string{"shop.order ok"}, summarize(g.For(t).Audit("--thread", token.Thread)))
	})
	t.Run("changes to tokens, roles and settings are audited", func(t *testing.T) {
		g := g.For(t)
		token := g.Token()
		g.MustRun("token", "refresh", token.ID)
		g.MustRun("token", "revoke", token.ID)
		g.Reload(behindAs("shop", server.OverHTTP()) + settings + "people: {ada: {role: admin}}\n")
		changes := g.Audit("--limit", "5")
		require.ElementsMatch(t, []string{"token.create ok", "token.refresh ok", "token.revoke ok", "settings.reload ok", "role.change ok"}, summarize(changes))
		for _, change := range changes {
			require.Equal(t, "owner", change.Person)
			if strings.HasPrefix(change.Verb, "token.") {
				require.Contains(t, string(change.Args), token.ID)
			} else if change.Verb == "role.change" {
				require.Regexp(t, `(?s)ada.*member.*admin`, string(change.Args))
			}
		}
	})
	t.Run("every result that an agent saw is on disk at a crash", func(t *testing.T) {
		var calls []*mcpclient.Pending
		for range 64 {
			calls = append(calls, client.For(t).StartCall("shop_order", `{}`))
		}
		for _, call := range calls {
			call.Wait().OK()
		}
		g.Kill()
		var recorded int
		const query = `SELECT count(*) FROM activity_logs WHERE thread = ? AND verb = 'shop.order' AND outcome = 'ok'`
		require.NoError(t, openSQLiteOf(t, g).QueryRow(query, token.Thread).Scan(&recorded))
		require.Equal(t, len(calls), recorded)
	})
}

func TestNothingIsDispatchedWhileAuditCannotBeWritten(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, upstream.Read("order", upstream.Always(upstream.Text("the-result"))), upstream.Write("note", upstream.Echo), upstream.Destructive("refund", upstream.Echo))
	web := startSite(t, answerOK)
	g, client := startBehind(t, server, "egress: {allow: ['"+web.URL+"']}\n")
	db := openSQLiteOf(t, g)
	breakAudit := func() {
		_, err := db.Exec(`CREATE TRIGGER broken BEFORE INSERT ON executions BEGIN SELECT RAISE(ABORT, 'disk full'); END`)
		require.NoError(t, err)
	}
	mendAudit := func() {
		_, err := db.Exec(`DROP TRIGGER broken`)
		require.NoError(t, err)
		testkit.Await(t, "reads to pass again", func() bool { return !client.Call("shop_order", `{}`).Result().IsError })
	}

	// Each of these is the first call to meet the fault.
	for tool, arguments := range map[string]string{
		"shop_note":      `{}`,
		"shop_refund":    `{}`,
		"http_get":       `{"url":"` + web.URL + `"}`,
		"thread_message": `{"text":"a","operation_key":"a"}`,
	} {
		breakAudit()
		require.True(t, client.Call(tool, arguments).Fails(verb.Unavailable).Retryable, tool)
		mendAudit()
	}
	require.Empty(t, server.Calls("note"))
	require.Empty(t, g.Approvals())
	require.Empty(t, web.visitsTo("/"))
	require.Empty(t, readPageOfThread(t, client, `{}`).Records)

	breakAudit()
	before := len(server.Calls("order"))
	for range 5 {
		reply := client.Call("shop_order", `{}`)
		reply.Fails(verb.Unavailable)
		require.NotContains(t, string(reply.Body), "the-result")
	}
	require.LessOrEqual(t, len(server.Calls("order")), before+1, "only the read that found the fault may have been sent")
	require.Equal(t, 1, g.Run("token", "create").ExitCode)
	mendAudit()
	client.Call("shop_note", `{}`).OK()
	require.Len(t, gateway.JSON[[]tokenRow](g, "token", "list"), 1)
}
