package model

import (
	"context"
	"errors"
	"time"

	"gorm.io/gorm/clause"
)

// ErrKeyTaken is returned when another call has reserved an operation key.
var ErrKeyTaken = errors.New("the operation key is taken")

// Operation is a caller's operation key, and what became of the call that
// reserved it.
type Operation struct {
	Workspace string
	Thread    string
	Person    string
	Key       []byte
	// Digest stands for the verb and its arguments.
	Digest    string
	Execution string
	// ApprovalID is set for a held call, whose approval has the outcome.
	ApprovalID string
	Outcome    Outcome
	// Receipt is nil until the call ends, and again once it has been erased.
	Receipt []byte
	EndedAt *time.Time
}

// Operation returns what a caller did under a key.
func (s *Store) Operation(ctx context.Context, workspace, thread, person string, key []byte) (*Operation, error) {
	return first[Operation](s.read(ctx).Where("workspace = ? AND thread = ? AND person = ? AND key = ?", workspace, thread, person, key))
}

// ReserveOperation takes a key, or returns ErrKeyTaken.
func (s *Store) ReserveOperation(ctx context.Context, operation *Operation) error {
	reserved := s.write(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(operation)
	if reserved.Error == nil && reserved.RowsAffected == 0 {
		return ErrKeyTaken
	}
	return reserved.Error
}

// EndOperation records the outcome under the key that an execution reserved, if any.
func (s *Store) EndOperation(ctx context.Context, execution string, outcome Outcome, receipt []byte) error {
	err := s.write(ctx).Model(&Operation{}).Where("execution = ?", execution).
		Updates(Operation{Outcome: outcome, Receipt: receipt, EndedAt: new(Now())}).Error
	if err != nil {
		return err
	}
	return s.notify(ctx, TopicOf(execution))
}

// ReleaseOperation frees the key that an execution reserved, if any.
func (s *Store) ReleaseOperation(ctx context.Context, execution string) error {
	if err := s.write(ctx).Where("execution = ?", execution).Delete(&Operation{}).Error; err != nil {
		return err
	}
	return s.notify(ctx, TopicOf(execution))
}
