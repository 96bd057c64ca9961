package model

import (
	"context"
	"fmt"
	"slices"

	"gorm.io/gorm"
)

// This file chooses the index for a filter. The databases choose badly by
// themselves: SQLite has no statistics, and PostgreSQL takes a value to be
// spread evenly over time, so it reads the whole trail to reach an old thread.

// term is one column's value. Its index is executions_by_<column>.
type term struct{ column, value string }

func (f ExecutionFilter) terms() []term {
	terms := []term{{"thread", f.Thread}, {"verb", f.Verb}, {"person", f.Person}, {"outcome", string(f.Outcome)}}
	return slices.DeleteFunc(terms, func(t term) bool { return t.value == "" })
}

// span is a workspace's rows from one id up to, but not including, another.
type span struct{ workspace, from, to string }

func (f ExecutionFilter) span(workspace string) span {
	within := span{workspace, firstExecutionID(f.Since), aboveExecutionIDs}
	if !f.Until.IsZero() {
		within.to = firstExecutionID(f.Until)
	}
	if f.Before != "" {
		within.to = min(within.to, f.Before)
	}
	return within
}

// matching selects a filter's rows, newest first. It stays within one index as
// long as the caller uses only id, kind and the terms' columns.
func (s *Store) matching(ctx context.Context, workspace string, filter ExecutionFilter) (*gorm.DB, error) {
	within, terms := filter.span(workspace), filter.terms()
	query := s.read(ctx).Table("executions").Where("workspace = ? AND id >= ? AND id < ?", workspace, within.from, within.to).Order("id DESC")
	if len(terms) > 0 {
		leading, err := s.rarest(ctx, within, terms)
		if err != nil {
			return nil, err
		}
		query = s.along(ctx, within, leading)
		for _, other := range terms {
			if other != leading {
				query = query.Where(other.column+" = ?", other.value)
			}
		}
	}
	if filter.Limit > 0 {
		query = query.Limit(filter.Limit)
	}
	return query, nil
}

// along walks one term's index, newest first.
func (s *Store) along(ctx context.Context, within span, t term) *gorm.DB {
	if !s.Shared() {
		return s.read(ctx).Table("executions INDEXED BY executions_by_"+t.column).
			Where(t.column+" = ? AND workspace = ? AND id >= ? AND id < ?", t.value, within.workspace, within.from, within.to).Order("id DESC")
	}
	// PostgreSQL takes no hints, but only that index gives this range in this order.
	key := fmt.Sprintf("(%s, workspace, id)", t.column)
	return s.read(ctx).Table("executions").
		Where(key+" >= (?, ?, ?) AND "+key+" < (?, ?, ?)", t.value, within.workspace, within.from, t.value, within.workspace, within.to).
		Order(t.column + " DESC, workspace DESC, id DESC")
}

// probeDepth is how many entries of each index rarest looks at.
const probeDepth = 2000

// rarest returns the term whose latest entries reach furthest back.
func (s *Store) rarest(ctx context.Context, within span, terms []term) (term, error) {
	if len(terms) == 1 {
		return terms[0], nil
	}
	rarest, furthest := terms[0], aboveExecutionIDs
	for _, t := range terms {
		var reached []string
		if err := s.along(ctx, within, t).Offset(probeDepth).Limit(1).Pluck("id", &reached).Error; err != nil || len(reached) == 0 {
			return t, err
		}
		if reached[0] < furthest {
			rarest, furthest = t, reached[0]
		}
	}
	return rarest, nil
}
