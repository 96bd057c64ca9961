package model

import (
	"cmp"
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	longAgo = time.Date(2020, 1, 31, 9, 0, 0, 0, time.UTC)
	cutoff  = longAgo.AddDate(1, 0, 0)
)

// stored saves a call of the workspace "w", unless row names another.
func stored(t *testing.T, s *Store, at time.Time, row Execution) *Execution {
	row.ID, row.At, row.Kind = NewExecutionID(at), at, cmp.Or(row.Kind, CallExecution)
	if row.Workspace == "" {
		row.Workspace = "w"
	}
	if row.Outcome == "" {
		row.Outcome = OutcomeOK
	}
	require.NoError(t, s.SaveExecutions(t.Context(), &row))
	return &row
}

// verbsAfterPruning names the rows that are left.
func verbsAfterPruning(t *testing.T, s *Store) (verbs []string) {
	require.False(t, must(s.PruneExecutions(t.Context(), "w", cutoff, time.Hour))(t).More)
	for _, row := range must(s.Executions(t.Context(), "w", ExecutionFilter{}))(t) {
		verbs = append(verbs, row.Verb)
	}
	return verbs
}

func TestPruningTakesOnlyOldClosedRowsOfItsWorkspace(t *testing.T) {
	s := newStore(t)
	for _, outcome := range Outcomes {
		stored(t, s, longAgo, Execution{Verb: string(outcome), Outcome: outcome})
	}
	for _, kind := range []ExecutionKind{WorkExecution, ToolExecution} {
		stored(t, s, longAgo, Execution{Verb: "nobody can resolve it", Kind: kind, Outcome: OutcomeUnknown})
	}
	stored(t, s, cutoff.Add(-time.Microsecond), Execution{Verb: "just too old"})
	stored(t, s, cutoff, Execution{Verb: "young"})
	stored(t, s, longAgo, Execution{Workspace: "other"})
	require.ElementsMatch(t, []string{"held", "running", "unknown", "young"}, verbsAfterPruning(t, s))
	require.Len(t, must(s.Executions(t.Context(), "other", ExecutionFilter{}))(t), 1)
}

func TestPruningKeepsTheRowsOfAnOpenApproval(t *testing.T) {
	s := newStore(t)
	binding := newBinding(t, s, "w")
	for _, state := range ApprovalStates {
		filer := stored(t, s, longAgo, Execution{Verb: "filed " + string(state), Outcome: OutcomeError})
		approval := &Approval{ID: NewID("apr"), Workspace: "w", State: state, Binding: binding.ID, Execution: filer.ID, Policies: []string{"default"}}
		require.NoError(t, s.CreateApproval(t.Context(), approval))
		stored(t, s, longAgo, Execution{Verb: "joined " + string(state), Outcome: OutcomeError, ApprovalID: approval.ID})
	}
	require.ElementsMatch(t, []string{"filed pending", "joined pending", "filed approved", "joined approved", "filed unknown", "joined unknown"},
		verbsAfterPruning(t, s))
}

func TestPruningKeepsEveryAncestorOfARowThatStays(t *testing.T) {
	s := newStore(t)
	tree := func(name string, leafAt time.Time, outcome Outcome) *Execution {
		root := stored(t, s, longAgo, Execution{Verb: name + " root"})
		middle := stored(t, s, longAgo, Execution{Verb: name + " middle", Parent: root.ID})
		stored(t, s, longAgo, Execution{Verb: name + " sibling", Parent: middle.ID})
		return stored(t, s, leafAt, Execution{Verb: name + " leaf", Parent: middle.ID, Outcome: outcome})
	}
	tree("old", longAgo, OutcomeOK)
	tree("young", cutoff, OutcomeOK)
	held := tree("held", longAgo, OutcomeHeld)
	young := []string{"young root", "young middle", "young leaf"}
	require.ElementsMatch(t, append(young, "held root", "held middle", "held leaf"), verbsAfterPruning(t, s))

	held.Outcome = OutcomeDenied
	require.NoError(t, s.SaveExecutions(t.Context(), held))
	require.ElementsMatch(t, young, verbsAfterPruning(t, s))
}

func TestPruningStopsAtItsBudgetAndGoesOnFromTheOldest(t *testing.T) {
	ctx, s := t.Context(), newStore(t)
	// More rows stay than one commit takes, and all of them come first.
	const staying, going = 2 * rowsPerPrune, 3*rowsPerPrune + 1
	var rows []*Execution
	for i := range staying + going {
		at := longAgo.Add(time.Duration(i) * time.Second)
		rows = append(rows, &Execution{ID: NewExecutionID(at), Workspace: "w", At: at, Outcome: OutcomeOK})
		if i < staying {
			rows[i].Outcome = OutcomeUnknown
		}
	}
	require.NoError(t, s.SaveExecutions(ctx, rows...))

	require.Equal(t, Pruned{Rows: rowsPerPrune, More: true}, must(s.PruneExecutions(ctx, "w", cutoff, 0))(t))
	left := must(s.Executions(ctx, "w", ExecutionFilter{Outcome: OutcomeOK}))(t)
	require.Equal(t, rows[staying+rowsPerPrune].ID, left[len(left)-1].ID)

	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	_, err := s.PruneExecutions(cancelled, "w", cutoff, time.Hour)
	require.ErrorIs(t, err, context.Canceled)

	require.Equal(t, Pruned{Rows: going - rowsPerPrune}, must(s.PruneExecutions(ctx, "w", cutoff, time.Hour))(t))
	require.Len(t, must(s.Executions(ctx, "w", ExecutionFilter{}))(t), staying)
}
