package model

import (
	"context"
	"time"

	"gorm.io/gorm/clause"
)

// ForwardState is how far a forwarded call has come.
type ForwardState string

const (
	ForwardSent     ForwardState = "sent"
	ForwardTaken    ForwardState = "taken"
	ForwardAnswered ForwardState = "answered"
)

// ForwardedCall carries a call to the process that holds its upstream's lease,
// and the reply back. Its sender deletes it; before a reply, that cancels it.
type ForwardedCall struct {
	ID       string
	Process  string
	State    ForwardState
	Request  []byte
	Progress []byte
	Reply    []byte
	Deadline time.Time
}

// ForwardCall stores a call, and tells its process on TopicOf(call.Process).
func (s *Store) ForwardCall(ctx context.Context, call *ForwardedCall) error {
	call.State = ForwardSent
	return s.InTx(ctx, func(ctx context.Context) error {
		if err := s.write(ctx).Create(call).Error; err != nil {
			return err
		}
		return s.notify(ctx, TopicOf(call.Process))
	})
}

// TakeForwardedCalls returns the calls that await this process, each only once.
func (s *Store) TakeForwardedCalls(ctx context.Context) ([]ForwardedCall, error) {
	var calls []ForwardedCall
	err := s.write(ctx).Model(&calls).Clauses(clause.Returning{}).
		Where("process = ? AND state = ?", s.Process(), ForwardSent).Update("state", ForwardTaken).Error
	return calls, err
}

// ForwardedCall returns a call without its request, as long as it has a reply
// or its process is alive.
func (s *Store) ForwardedCall(ctx context.Context, id string) (*ForwardedCall, error) {
	return first[ForwardedCall](s.read(ctx).Omit("request").Where("id = ? AND (state = ? OR process IN ("+aliveProcesses+"))", id, ForwardAnswered))
}

// UpdateForwardedCall stores the non-zero fields of update.
func (s *Store) UpdateForwardedCall(ctx context.Context, id string, update ForwardedCall) error {
	if err := s.write(ctx).Model(&ForwardedCall{ID: id}).Updates(update).Error; err != nil {
		return err
	}
	return s.notify(ctx, TopicOf(id))
}

// EndForwardedCall deletes a call, and returns it as it was last. One that was
// still ForwardSent will never run.
func (s *Store) EndForwardedCall(ctx context.Context, id string) (*ForwardedCall, error) {
	var calls []ForwardedCall
	err := s.write(ctx).Clauses(clause.Returning{Columns: []clause.Column{{Name: "state"}, {Name: "reply"}}}).Where("id = ?", id).Delete(&calls).Error
	if err != nil {
		return nil, err
	}
	if len(calls) == 0 {
		return nil, ErrNotFound
	}
	// Without the notice, the other process finds out at its next re-read.
	_ = s.notify(ctx, TopicOf(id))
	return &calls[0], nil
}
