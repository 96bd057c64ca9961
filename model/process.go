package model

import (
	"context"
	"math/rand/v2"
	"os"
	"time"

	"gorm.io/gorm/clause"
)

// Process is a server or worker that is alive. Its row goes when it is known
// to have ended, and with it its hold on claims and leases.
type Process struct {
	ID   string
	Kind string
	Host string
	PID  int `gorm:"column:pid"`
	// LockKey is the advisory lock that the process holds on PostgreSQL.
	LockKey   int64
	StartedAt time.Time
}

// aliveProcesses selects the ids that claims and leases are checked against.
const aliveProcesses = "SELECT id FROM processes"

// Join registers this process, once, before it claims anything. The epoch
// advances if no other is alive.
func (s *Store) Join(ctx context.Context, kind string) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	self := Process{ID: NewID("prc"), Kind: kind, Host: host, PID: os.Getpid(), LockKey: rand.Int64(), StartedAt: Now()}
	s.presence.self = self
	if s.Shared() {
		if err := s.holdPresence(ctx); err != nil {
			return err
		}
	}
	err = s.InTx(ctx, func(ctx context.Context) error {
		if err := s.LockGateway(ctx); err != nil {
			return err
		}
		absent, present, err := s.otherProcesses(ctx)
		if err != nil {
			return err
		}
		if err := s.forget(ctx, absent...); err != nil {
			return err
		}
		if present == 0 {
			if err := s.advance(ctx, "epoch"); err != nil {
				return err
			}
		}
		return s.register(ctx)
	})
	if err == nil && s.Shared() {
		s.presence.running.Go(s.watchOthers)
	}
	return err
}

// Process returns the id that Join gave this process.
func (s *Store) Process() string { return s.presence.self.ID }

func (s *Store) register(ctx context.Context) error {
	self := s.presence.self
	return s.write(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&self).Error
}

// otherProcesses returns the ids of those that show no sign of life, and the
// number of the rest. On SQLite there can be no other.
func (s *Store) otherProcesses(ctx context.Context) (absent []string, present int, err error) {
	gone := "TRUE"
	if s.Shared() {
		gone = "pg_try_advisory_xact_lock(lock_key)"
	}
	others, err := all[struct {
		ID   string
		Gone bool
	}](s.read(ctx).Table("processes").Select("id, "+gone+" AS gone").Where("id <> ?", s.Process()))
	for _, other := range others {
		if other.Gone {
			absent = append(absent, other.ID)
		}
	}
	return absent, len(others) - len(absent), err
}

func (s *Store) forget(ctx context.Context, ids ...string) error {
	if len(ids) == 0 {
		return nil
	}
	return s.InTx(ctx, func(ctx context.Context) error {
		if err := s.write(ctx).Where("id IN ?", ids).Delete(&Process{}).Error; err != nil {
			return err
		}
		return s.notify(ctx, TopicProcesses)
	})
}

func (s *Store) leave() error {
	if s.presence.stop != nil {
		s.presence.stop()
		s.presence.running.Wait()
	}
	if s.Process() == "" {
		return nil
	}
	return s.forget(context.Background(), s.Process())
}
