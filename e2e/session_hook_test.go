package e2e

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// toolHook is a hook about a shell command. A permission request has no id.
func toolHook(event, id, command string) string {
	members := fmt.Sprintf(`"session_id":"theirs","hook_event_name":%q,"tool_name":"Bash","tool_input":{"command":%q}`, event, command)
	if id != "" {
		members += fmt.Sprintf(`,"tool_use_id":%q`, id)
	}
	if event == "PostToolUse" {
		members += `,"tool_response":"twelve bytes"`
	}
	return "{" + members + "}"
}

const permissionGiven = "hookSpecificOutput.decision.behavior"

var sessionHookScenarios = map[string]func(*testing.T, *sessionRig){
	"the lean log has each use once, with sizes and no text": func(t *testing.T, r *sessionRig) {
		const command = "echo MARKER-of-a-command"
		session, p := r.openPuppet(shSpec)
		for _, event := range []string{
			toolHook("PreToolUse", "good", command), toolHook("PostToolUse", "good", command),
			toolHook("PreToolUse", "bad", command), toolHook("PostToolUseFailure", "bad", command),
			toolHook("BeforeTool", "", command), toolHook("AfterTool", "", command),
			toolHook("PreToolUse", "never-ends", command),
			strings.Replace(toolHook("PreToolUse", "own", command), "Bash", "mcp__gatehouse__shop_order", 1),
			`{"hook_event_name":"Notification"}`,
		} {
			p.hook(event)
			p.hook(event)
		}
		p.finish("")
		work := r.ends(p.work, model.WorkSucceeded)

		var outcomes []string
		for _, row := range r.toolRows(session) {
			outcomes = append(outcomes, row.Outcome)
			require.Equal(t, []string{"harness.Bash", work.Execution}, []string{row.Verb, row.Parent})
			require.JSONEq(t, `{"input":{"bytes":38}}`, string(row.Args))
		}
		require.Equal(t, []string{"ok", "error", "ok", "unknown"}, outcomes)
		require.EqualValues(t, 4, work.Usage.ToolCalls)
		require.Empty(t, dataFilesWith(t, r.Gateway, "MARKER-of-a-command"))
	},
	"a permission request is an approval, for one use": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		request := toolHook("PermissionRequest", "", "rm -r build")
		ask := func(id string) (*mcpclient.Pending, string) {
			p.hook(toolHook("PreToolUse", id, "rm -r build"))
			asking := p.hooks().StartPost(request)
			return asking, r.boss.AwaitWork(p.work, api.WorkBlocked).Approvals[0]
		}
		asking, approval := ask("first")
		require.Equal(t, http.StatusAccepted, p.hooks().With("Prefer", "wait=1").Post(request).Status, "a repeat joins it")
		require.Equal(t, []string{approval}, r.boss.Session(session.Session).Approvals)
		require.Equal(t, api.SessionBlocked, r.boss.Session(session.Session).Status)
		require.Contains(t, r.MustRun("approvals", "show", approval).Stdout, "rm -r build")
		r.approve(approval)
		require.Equal(t, "allow", gjson.GetBytes(asking.Wait().Body, permissionGiven).Str)
		p.hook(toolHook("PostToolUse", "first", "rm -r build"))

		asking, again := ask("second")
		require.NotEqual(t, approval, again)
		r.MustRun("approvals", "deny", again, "--reason", "once is enough")
		denial := gjson.ParseBytes(asking.Wait().Body)
		require.Equal(t, "deny", denial.Get(permissionGiven).Str)
		require.Contains(t, denial.Get("hookSpecificOutput.decision.message").Str, "once is enough")
		require.Equal(t, "deny", p.hook(request).Get(permissionGiven).Str)

		asking, unanswered := ask("third")
		p.finish("")
		require.NotEqual(t, "allow", gjson.GetBytes(asking.Wait().Body, permissionGiven).Str)
		require.Equal(t, "withdrawn", r.Approval(unanswered).State)

		rows := r.toolRows(session)
		require.Len(t, rows, 3)
		require.Equal(t, []string{"ok", approval, "owner"}, []string{rows[0].Outcome, rows[0].ApprovalID, rows[0].DecidedBy})
		require.Equal(t, []string{"denied", "denied"}, []string{rows[1].Outcome, rows[2].Outcome})
	},
	"a yes is for the input that was shown, and no other": func(t *testing.T, r *sessionRig) {
		for _, id := range []string{"", `"tool_use_id":"same",`} {
			_, p := r.openPuppet(shSpec)
			request := func(host string) string {
				return `{"hook_event_name":"PermissionRequest",` + id + `"tool_name":"ssh","tool_input":{"command":"reboot","host":"` + host + `"}}`
			}
			for _, host := range []string{"staging", "production", "staging", "production"} {
				require.Equal(t, http.StatusAccepted, p.hooks().With("Prefer", "wait=1").Post(request(host)).Status)
			}
			asked := r.boss.Work(p.work).Approvals
			require.Len(t, asked, 2)
			require.Contains(t, r.MustRun("approvals", "show", asked[1]).Stdout, "production")
			r.approve(asked[0])
			r.MustRun("approvals", "deny", asked[1])
			require.Equal(t, "deny", p.hook(request("production")).Get(permissionGiven).Str)
			require.Equal(t, "allow", p.hook(request("staging")).Get(permissionGiven).Str)
		}
	},
	"hooks arrive as an MCP tool too": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		hooks := mcpclient.Dial(t, r.URL+"/hooks/mcp", p.hookToken)
		require.Equal(t, []string{"hook"}, slices.Collect(maps.Keys(hooks.Tools())))
		require.Equal(t, "{}", hooks.Call("hook", `{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_use_id":"a","tool_input":"{\"command\":\"ls\"}"}`).Text())
		asking := hooks.StartCall("hook", toolHook("PermissionRequest", "", "ls"))
		r.approve(r.boss.AwaitWork(p.work, api.WorkBlocked).Approvals[0])
		require.Equal(t, "allow", gjson.Get(asking.Wait().Text(), permissionGiven).Str)
		require.Len(t, r.toolRows(session), 1)
		hooks.Call("hook", `{}`).Fails(verb.InvalidArguments)
	},
	"a hook passes the same door as MCP, with its own limit": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		event := toolHook("PreToolUse", "use", "ls")
		require.Equal(t, http.StatusForbidden, p.hooks().With("Origin", r.URL).Post(event).Status)
		require.Equal(t, http.StatusRequestEntityTooLarge, p.hooks().With("Expect", "100-continue").Post(strings.Repeat(" ", 8<<20)+event).Status)
		for _, payload := range []string{"", "{", "[]", `{"tool_name":"Bash"}`} {
			require.Equal(t, http.StatusBadRequest, p.hooks().Post(payload).Status, payload)
		}
		require.Empty(t, r.toolRows(session))

		huge := strings.Repeat("x", 7<<20)
		require.Equal(t, "{}", p.hook(toolHook("PreToolUse", "huge", huge)).Raw)
		require.Contains(t, p.hook(toolHook("PermissionRequest", "", huge)).Raw, "512 KiB")
		require.Contains(t, p.hook(`{"hook_event_name":"PermissionRequest","tool_name":"Bash","tool_input":{"command":"ls","command":"rm"}}`).Raw, `"deny"`)
		p.hook(strings.Replace(event, "Bash", `a\u0000\nb`, 1))
		require.Equal(t, "harness.(invalid name)", r.toolRows(session)[2].Verb)
	},
	"the hook command waits for a person, and denies by itself": func(t *testing.T, r *sessionRig) {
		session, p := r.openPuppet(shSpec)
		run := func(payload string, flags ...string) func() testkit.Output {
			credentials := filepath.Join(r.Data, "sessions", session.Session, "credentials.json")
			cmd := exec.Command(filepath.Join(r.Data, "bin", "gatehouse"), append([]string{"hook", "--credentials", credentials}, flags...)...)
			cmd.Env, cmd.Stdin = []string{}, strings.NewReader(payload)
			return testkit.Background(t, cmd)
		}
		info, err := os.Stat(filepath.Join(r.Data, "sessions", session.Session, "credentials.json"))
		require.NoError(t, err)
		require.EqualValues(t, 0o600, info.Mode().Perm())

		asking := run(toolHook("PermissionRequest", "", "ls"))
		r.approve(r.boss.AwaitWork(p.work, api.WorkBlocked).Approvals[0])
		allowed := asking()
		require.Zero(t, allowed.ExitCode, "%s", allowed)
		require.Equal(t, "allow", gjson.Get(allowed.Stdout, permissionGiven).Str)

		requireDenies := func(output testkit.Output) {
			t.Helper()
			require.Equal(t, 2, output.ExitCode, "%s", output)
			require.Contains(t, output.Stdout, `"deny"`)
			require.Contains(t, output.Stderr, "no permission")
		}
		requireDenies(run(toolHook("PermissionRequest", "", "nobody answers"), "--timeout", "500ms")())
		require.NoError(t, r.Server.Signal(syscall.SIGSTOP))
		stalled := run(toolHook("PreToolUse", "use", "ls"), "--patience", "500ms")()
		unrecorded := run(toolHook("PostToolUse", "use", "ls"), "--patience", "500ms")()
		require.NoError(t, r.Server.Signal(syscall.SIGCONT))
		requireDenies(stalled)
		require.Equal(t, 1, unrecorded.ExitCode, "what has run can't be denied")

		p.finish("")
		r.ends(p.work, model.WorkSucceeded)
		requireDenies(run(toolHook("PreToolUse", "late", "ls"), "--patience", "500ms")())
	},
}
