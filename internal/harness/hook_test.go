package harness_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/harness"
)

func parse(t *testing.T, payload string) harness.Event {
	t.Helper()
	event, err := harness.ParseHook([]byte(payload))
	require.NoError(t, err)
	return event
}

func TestEventsAboutOneUseHaveOneSubject(t *testing.T) {
	subject := func(tool, input string) string {
		return parse(t, `{"hook_event_name":"PreToolUse","tool_name":"`+tool+`","tool_input":`+input+`}`).Subject()
	}
	require.Equal(t, subject("Bash", `{"command":"ls"}`), subject("Bash", `{"command":"ls","description":"Look"}`))
	require.Equal(t, subject("Write", `{"a":1,"b":2}`), subject("Write", `"{\"b\": 2, \"a\": 1}"`))
	require.NotEqual(t, subject("Bash", `{"command":"ls"}`), subject("Bash", `{"command":"rm"}`))
	require.NotEqual(t, subject("Read", `{"a":1}`), subject("Write", `{"a":1}`))
}

func TestOnlyAYesIsAPermission(t *testing.T) {
	denial := harness.Verdict{Denial: "no"}
	for _, row := range []struct {
		event   string
		verdict harness.Verdict
		want    string
	}{
		{"PermissionRequest", harness.Verdict{Allowed: true}, `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}`},
		{"PermissionRequest", harness.Verdict{}, `{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"deny"}}}`},
		// An "allow" here would skip the harness's own permission check.
		{"PreToolUse", harness.Verdict{Allowed: true}, `{}`},
		{"PreToolUse", denial, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"deny","permissionDecisionReason":"no"}}`},
		{"BeforeTool", denial, `{"decision":"deny","reason":"no"}`},
		{"UserPromptSubmit", denial, `{"decision":"block","reason":"no"}`},
		// A "block" here would make the agent go on.
		{"Stop", denial, `{}`},
	} {
		require.JSONEq(t, row.want, string(parse(t, `{"hook_event_name":"`+row.event+`"}`).Reply(row.verdict)), row.event)
	}
}
