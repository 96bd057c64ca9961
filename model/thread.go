package model

import (
	"context"
	"time"
)

// Thread is an append-only transcript.
type Thread struct {
	ID        string
	Workspace string
	LastSeq   int64
	CreatedAt time.Time
}

// ThreadRecord is one entry of a thread. Seq counts from 1 without gaps, and
// records become visible in that order.
type ThreadRecord struct {
	Thread    string
	Seq       int64
	Workspace string
	At        time.Time
	Kind      string
	Author    string
	// Body is JSON, whose shape depends on Kind.
	Body string
}

// LockThread makes the transactions of one thread's caller take turns. Take it
// before locking one of the thread's approvals.
func (s *Store) LockThread(ctx context.Context, workspace, id string) (*Thread, error) {
	return first[Thread](s.locked(ctx).Where("workspace = ? AND id = ?", workspace, id))
}

// Thread returns one thread of a workspace.
func (s *Store) Thread(ctx context.Context, workspace, id string) (*Thread, error) {
	return first[Thread](s.read(ctx).Where("workspace = ? AND id = ?", workspace, id))
}

// AppendRecord adds a record to its thread, and sets its Seq and At.
func (s *Store) AppendRecord(ctx context.Context, record *ThreadRecord) error {
	return s.InTx(ctx, func(ctx context.Context) error {
		thread, err := s.LockThread(ctx, record.Workspace, record.Thread)
		if err != nil {
			return err
		}
		record.Seq, record.At = thread.LastSeq+1, Now()
		if err := s.write(ctx).Model(thread).Update("last_seq", record.Seq).Error; err != nil {
			return err
		}
		if err := s.write(ctx).Create(record).Error; err != nil {
			return err
		}
		return s.notify(ctx, TopicOf(record.Thread))
	})
}

// ThreadRecords returns up to limit records that follow the one numbered after.
func (s *Store) ThreadRecords(ctx context.Context, workspace, thread string, after int64, limit int) ([]ThreadRecord, error) {
	return all[ThreadRecord](s.read(ctx).Where("workspace = ? AND thread = ? AND seq > ?", workspace, thread, after).Order("seq").Limit(limit))
}
