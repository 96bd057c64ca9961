package model

import (
	"context"
	"time"

	"github.com/oklog/ulid/v2"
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
	query := s.read(ctx).Where("workspace = ?", workspace).
		Where(&Execution{Verb: filter.Verb, Outcome: filter.Outcome, Person: filter.Person, Thread: filter.Thread})
	if filter.Outcome != "" && filter.Outcome != OutcomeOK {
		query = query.Where("outcome <> 'ok'") // spelled out, so that the partial index applies
	}
	if !filter.Since.IsZero() {
		query = query.Where("id >= ? AND at >= ?", firstExecutionID(filter.Since), filter.Since.UTC())
	}
	if !filter.Until.IsZero() {
		query = query.Where("id < ? AND at < ?", firstExecutionID(filter.Until.Add(time.Millisecond)), filter.Until.UTC())
	}
	if filter.Before != "" {
		query = query.Where("id < ?", filter.Before)
	}
	if filter.Limit > 0 {
		query = query.Limit(filter.Limit)
	}
	return all[Execution](query.Order("id DESC"))
}

// firstExecutionID is the lowest id of a millisecond, which lets a range of
// time use any index that ends in id.
func firstExecutionID(at time.Time) string {
	var id ulid.ULID
	_ = id.SetTime(min(uint64(max(at.UnixMilli(), 0)), ulid.MaxTime())) // fails only above MaxTime
	return executionID(id)
}
