package console

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
)

func second(n int) time.Time { return time.Unix(int64(n), 0) }

// timeline is each span of a tree whose focus is "call", at the 100th second.
func timeline(tree api.ExecutionTree) (lines []string) {
	for _, span := range NewTree(tree, "call", second(100)).Spans {
		line := fmt.Sprintf("%s%s %d-%d %s", strings.Repeat(">", span.Depth), span.Name, span.Start.Unix(), span.End.Unix(), span.Note)
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

func TestEntriesComeAboveWhatTheyCaused(t *testing.T) {
	tree := api.ExecutionTree{Entries: []api.AuditEntry{
		{ID: "turn", Verb: "turn", At: second(0), Outcome: "running"},
		{ID: "orphan", Verb: "orphan", At: second(10), Parent: "unseen", Replay: true},
		{ID: "call", Verb: "call", At: second(25), Parent: "turn", DurationMS: 50_000},
		{ID: "last", Verb: "last", At: second(100), Parent: "call", Code: "role_denied"},
	}}
	require.Equal(t, []string{"turn 0-100", ">call 25-75", ">>last 100-100 role_denied", "orphan 10-10 a repeat; nothing ran again"}, timeline(tree))

	spans := NewTree(tree, "call", second(100)).Spans
	require.True(t, spans[1].Focused && !spans[0].Focused)
	require.Equal(t, []float64{25, 50}, []float64{spans[1].Left, spans[1].Width})
	require.Positive(t, spans[2].Width, "an instant can be seen")
	require.InDelta(t, 100, spans[2].Left+spans[2].Width, 1e-9)
}

func TestAHeldCallShowsItsWaitAndItsDispatch(t *testing.T) {
	decided, ended := new(second(30)), new(second(40))
	for name, row := range map[string]struct {
		entry    api.AuditEntry
		approval api.Approval
		want     []string
	}{
		"a harness's own tool, which outlasts its approval": {
			api.AuditEntry{Kind: "tool", DurationMS: 70_000}, api.Approval{State: "applied", DecidedAt: decided, EndedAt: ended},
			[]string{"call 0-70", ">waiting for a person 0-30 approved by ann", ">run by the harness 30-70"},
		},
		"pending": {
			api.AuditEntry{Stage: "hold"}, api.Approval{State: "pending"},
			[]string{"call 0-100", ">waiting for a person 0-100 pending"},
		},
		"expired": {
			api.AuditEntry{Stage: "hold"}, api.Approval{State: "expired", EndedAt: ended},
			[]string{"call 0-40", ">waiting for a person 0-40 expired"},
		},
		"denied": {
			api.AuditEntry{Stage: "hold"}, api.Approval{State: "denied", DecidedAt: decided, EndedAt: decided},
			[]string{"call 0-30", ">waiting for a person 0-30 denied by ann"},
		},
		"applied": {
			api.AuditEntry{DurationMS: 2000, ResultBytes: 1}, api.Approval{State: "applied", DecidedAt: decided, EndedAt: ended},
			[]string{"call 0-40", ">waiting for a person 0-30 approved by ann", ">dispatch 38-40"},
		},
		"unknown": {
			api.AuditEntry{DurationMS: 2000}, api.Approval{State: "unknown", DecidedAt: decided},
			[]string{"call 0-100", ">waiting for a person 0-30 approved by ann", ">dispatch 30-100"},
		},
	} {
		row.entry.ID, row.entry.Verb, row.entry.At, row.entry.ApprovalID = "call", "call", second(0), "apr"
		row.approval.ID, row.approval.Execution, row.approval.CreatedAt, row.approval.DecidedBy = "apr", "call", second(0), "ann"
		require.Equal(t, row.want, timeline(api.ExecutionTree{Entries: []api.AuditEntry{row.entry}, Approvals: []api.Approval{row.approval}}), name)
	}
}

func TestStagesSayWhereACallEnded(t *testing.T) {
	const gates = "passed passed passed passed passed passed "
	for want, entry := range map[string]api.AuditEntry{
		gates + "skipped ok":      {Outcome: "ok"},
		gates + "skipped error":   {Outcome: "error", Stage: "dispatch"},
		gates + "skipped skipped": {Outcome: "ok", Replay: true},
		gates + "passed ok":       {Outcome: "ok", ApprovalID: "apr"},
		gates + "held unreached":  {Outcome: "held", Stage: "hold", ApprovalID: "apr"},
		"passed passed passed denied unreached unreached unreached unreached": {Outcome: "denied", Stage: "authority"},
	} {
		entry.Kind = "call"
		var states []string
		for _, stage := range (&Tree{Focus: entry}).Stages() {
			states = append(states, stage.State)
		}
		require.Equal(t, want, strings.Join(states, " "))
	}
	require.Empty(t, (&Tree{Focus: api.AuditEntry{Kind: "change"}}).Stages())
}
