package model

import (
	"cmp"
	"context"
	"errors"
	"slices"
)

// Execution returns one audit row of a workspace.
func (s *Store) Execution(ctx context.Context, workspace, id string) (*Execution, error) {
	return first[Execution](s.read(ctx).Where("workspace = ? AND id = ?", workspace, id))
}

// ExecutionTree returns, oldest first, the tree that a row is in and the other
// calls that wait on its approval. Of a tree with more than limit rows it
// returns the row's ancestors, and then what lies nearest to the row.
func (s *Store) ExecutionTree(ctx context.Context, focus *Execution, limit int) (rows []Execution, truncated bool, err error) {
	rows, seen := []Execution{*focus}, map[string]bool{focus.ID: true}
	for row := focus; row.Parent != "" && !seen[row.Parent]; {
		if row, err = s.Execution(ctx, focus.Workspace, row.Parent); errors.Is(err, ErrNotFound) {
			break
		} else if err != nil {
			return nil, false, err
		}
		rows, seen[row.ID] = append(rows, *row), true
	}
	take := func(condition, value string) error {
		found, err := all[Execution](s.read(ctx).Where(condition, value).Order("id").Limit(limit + 1))
		for _, row := range found {
			if seen[row.ID] || row.Workspace != focus.Workspace {
				continue
			}
			if truncated = len(rows) >= limit; truncated {
				break
			}
			rows, seen[row.ID] = append(rows, row), true
		}
		return err
	}
	if focus.ApprovalID != "" {
		err = take("approval_id <> '' AND approval_id = ?", focus.ApprovalID)
	}
	for i := 0; i < len(rows) && !truncated && err == nil; i++ {
		err = take("parent <> '' AND parent = ?", rows[i].ID)
	}
	slices.SortFunc(rows, func(a, b Execution) int { return cmp.Compare(a.ID, b.ID) })
	return rows, truncated, err
}
