package gateway_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/executor"
	"github.com/gatehouse/gatehouse/internal/testkit/inprocess"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func TestKeysAndApprovalsOutliveTheirAuditEntries(t *testing.T) {
	shop := upstream.New(t, upstream.Write("note", upstream.Count), upstream.Destructive("refund", upstream.Count))
	a := newAgent(t, shop, "audit: {retention: 1us}")
	withKey := func(name string) verb.Error {
		return a.callAs(a.view(), executor.Request{Name: name, OperationKey: json.RawMessage(`"` + name + `"`)})
	}
	prune := func() {
		more, err := a.Prune(t.Context(), time.Hour)
		require.NoError(t, err)
		require.False(t, more)
	}
	require.Empty(t, withKey("shop.note").Code)
	id := withKey("shop.refund").ApprovalID
	prune()
	require.Len(t, a.audit(""), 1)
	require.Equal(t, id, a.audit("")[0].ApprovalID)

	require.Equal(t, id, a.approved())
	require.NoError(t, a.Approvals.Apply(t.Context(), id))
	prune()
	require.Empty(t, a.audit(""))

	require.Equal(t, model.ApprovalApplied, a.approval(id).State)
	for _, tool := range []string{"note", "refund"} {
		require.Empty(t, withKey("shop."+tool).Code)
		require.Len(t, shop.Calls(tool), 1)
		require.True(t, a.audit("shop." + tool)[0].Replay)
	}
}

func TestEachWorkspaceIsPrunedByItsOwnRetention(t *testing.T) {
	g := inprocess.Open(t, "workspaces: {day: {audit: {retention: 1d}}, busy: {audit: {retention: 1d}}, year: {audit: {retention: 365d}}}")
	lastWeek := model.Now().AddDate(0, 0, -7)
	for workspace, count := range map[string]int{"default": 1, "day": 1, "busy": 1000, "year": 1} {
		rows := make([]*model.Execution, count)
		for i := range rows {
			rows[i] = &model.Execution{ID: model.NewExecutionID(lastWeek), Workspace: workspace, At: lastWeek, Verb: "old", Outcome: model.OutcomeOK}
		}
		require.NoError(t, g.Store.SaveExecutions(t.Context(), rows...))
	}
	pruneFor := func(budget time.Duration) (more bool, left []string) {
		more, err := g.Prune(t.Context(), budget)
		require.NoError(t, err)
		for _, workspace := range []string{"default", "day", "busy", "year"} {
			rows, err := g.Store.Executions(t.Context(), workspace, model.ExecutionFilter{Verb: "old"})
			require.NoError(t, err)
			if len(rows) > 0 {
				left = append(left, workspace)
			}
		}
		return more, left
	}
	more, left := pruneFor(0)
	require.True(t, more)
	require.Equal(t, []string{"default", "busy", "year"}, left)
	more, left = pruneFor(time.Hour)
	require.False(t, more)
	require.Equal(t, []string{"default", "year"}, left)
}
