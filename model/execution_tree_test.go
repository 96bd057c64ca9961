package model

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAnExecutionsTreeHasItsKinAndTheCallsThatShareItsApproval(t *testing.T) {
	s, at := newStore(t), Now()
	add := func(workspace, parent, approval string) string {
		at = at.Add(time.Millisecond)
		row := &Execution{ID: NewExecutionID(at), Workspace: workspace, At: at, Parent: parent, ApprovalID: approval}
		require.NoError(t, s.SaveExecutions(t.Context(), row))
		return row.ID
	}
	root := add("w", "", "")
	aunt, parent := add("w", root, ""), add("w", root, "")
	focus, cousin := add("w", parent, "apr_1"), add("w", aunt, "")
	child, joined := add("w", focus, ""), add("w", "", "apr_1")
	alone, orphan := add("w", "", ""), add("w", NewExecutionID(Now()), "apr_2")
	foreign := add("other", focus, "apr_1")

	for name, test := range map[string]struct {
		id        string
		limit     int
		want      []string
		truncated bool
	}{
		"whole, at exactly the limit":     {focus, 7, []string{root, aunt, parent, focus, cousin, child, joined}, false},
		"the farthest goes first":         {focus, 6, []string{root, aunt, parent, focus, child, joined}, true},
		"the ancestors stay":              {focus, 1, []string{root, parent, focus}, true},
		"from the root":                   {root, 99, []string{root, aunt, parent, focus, cousin, child}, false},
		"with no parent and no approval":  {alone, 99, []string{alone}, false},
		"with a parent that was pruned":   {orphan, 99, []string{orphan}, false},
		"from a call that joined another": {joined, 99, []string{focus, child, joined}, false},
	} {
		rows, truncated, err := s.ExecutionTree(t.Context(), must(s.Execution(t.Context(), "w", test.id))(t), test.limit)
		require.NoError(t, err)
		var ids []string
		for _, row := range rows {
			ids = append(ids, row.ID)
		}
		require.Equal(t, test.want, ids, name)
		require.Equal(t, test.truncated, truncated, name)
	}
	_, err := s.Execution(t.Context(), "w", foreign)
	require.ErrorIs(t, err, ErrNotFound)
}
