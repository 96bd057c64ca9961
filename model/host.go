package model

import (
	"context"

	"gorm.io/gorm/clause"
)

// Host is a worker that runs sessions' processes. Workers that share a data
// directory share its ID, and so its sessions.
type Host struct {
	Process string `gorm:"primaryKey"`
	ID      string
	Name    string
	// Engines has an entry for each engine, by "workspace/name".
	Engines map[string]Readiness `gorm:"serializer:json"`
}

// Readiness says why a host can't run an engine, or can't in a window. Its JSON form is stored.
type Readiness struct {
	Problem       string `json:"problem,omitempty"`
	WindowProblem string `json:"window_problem,omitempty"`
}

// Listener is where a server takes requests.
type Listener struct {
	Process string `gorm:"primaryKey"`
	URL     string
}

// OfferHost says that this process runs sessions, or updates what it can run.
func (s *Store) OfferHost(ctx context.Context, host Host) error {
	host.Process = s.Process()
	return s.offer(ctx, "hosts", &host)
}

// OfferListener says where this process listens.
func (s *Store) OfferListener(ctx context.Context, url string) error {
	return s.offer(ctx, "listeners", &Listener{Process: s.Process(), URL: url})
}

// offer keeps a table small by dropping this host's or this address's earlier
// rows, and not those of every absent process: one may be about to reconnect.
func (s *Store) offer(ctx context.Context, table string, row interface{ sameAs() (column, value string) }) error {
	return s.InTx(ctx, func(ctx context.Context) error {
		column, value := row.sameAs()
		if err := s.write(ctx).Exec("DELETE FROM "+table+" WHERE "+column+" = ? AND process NOT IN ("+aliveProcesses+")", value).Error; err != nil {
			return err
		}
		return s.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(row).Error
	})
}

func (h *Host) sameAs() (column, value string)     { return "id", h.ID }
func (l *Listener) sameAs() (column, value string) { return "url", l.URL }

// WithdrawHost says that this process takes no more sessions.
func (s *Store) WithdrawHost(ctx context.Context) error {
	return s.write(ctx).Where("process = ?", s.Process()).Delete(&Host{}).Error
}

// Hosts returns those whose process is alive.
func (s *Store) Hosts(ctx context.Context) ([]Host, error) {
	return all[Host](s.read(ctx).Where("process IN (" + aliveProcesses + ")").Order("process"))
}

// AnyListener returns that of a server which is alive.
func (s *Store) AnyListener(ctx context.Context) (*Listener, error) {
	return first[Listener](s.read(ctx).Where("process IN (" + aliveProcesses + ")"))
}

// ProcessAlive reports whether a process still holds its lease.
func (s *Store) ProcessAlive(ctx context.Context, id string) (bool, error) {
	var count int64
	err := s.read(ctx).Model(&Process{}).Where("id = ?", id).Count(&count).Error
	return count > 0, err
}
