package model

import (
	"context"
	"time"

	"gorm.io/gorm"
)

// ExecutionFilter selects audit rows. A zero field selects all.
type ExecutionFilter struct {
	Verb    string
	Outcome Outcome
	Person  string
	Thread  string
	// Since is inclusive, Until exclusive.
	Since, Until time.Time
	// Before is the id of the last row of the page before.
	Before string
	Limit  int
}

// Executions returns a workspace's audit rows, newest first.
func (s *Store) Executions(ctx context.Context, workspace string, filter ExecutionFilter) ([]Execution, error) {
	query, err := s.executionsQuery(ctx, workspace, filter)
	if err != nil {
		return nil, err
	}
	return all[Execution](query)
}

// executionsQuery finds the ids first, so that only the rows which match are read.
func (s *Store) executionsQuery(ctx context.Context, workspace string, filter ExecutionFilter) (*gorm.DB, error) {
	matching, err := s.matching(ctx, workspace, filter)
	if err != nil || len(filter.terms()) == 0 {
		return matching, err
	}
	return s.read(ctx).Where("workspace = ? AND id IN (?)", workspace, matching.Select("id")).Order("id DESC"), nil
}

// CallMark is when a call was made, and where it stands.
type CallMark struct {
	At      time.Time
	Outcome Outcome
}

// CallMarks is Executions for counting: it leaves out changes, and reads little
// enough of each call to go through many thousands.
func (s *Store) CallMarks(ctx context.Context, workspace string, filter ExecutionFilter) ([]CallMark, error) {
	matching, err := s.matching(ctx, workspace, filter)
	if err != nil {
		return nil, err
	}
	rows, err := matching.Where("kind = ?", CallExecution).Select("id", "outcome").Rows()
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var marks []CallMark
	for rows.Next() {
		var id, outcome string
		if err := rows.Scan(&id, &outcome); err != nil {
			return nil, err
		}
		at, err := timeOfExecution(id)
		if err != nil {
			return nil, err
		}
		marks = append(marks, CallMark{at, Outcome(outcome)})
	}
	return marks, rows.Err()
}
