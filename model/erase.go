package model

import (
	"context"
	"time"
)

// Erase removes the full arguments and results of the approvals and operations
// that ended before a time. Their keys, digests and outcomes stay. It works in
// small commits, so that calls go on meanwhile.
func (s *Store) Erase(ctx context.Context, before time.Time) error {
	for _, statement := range []string{
		`UPDATE approvals SET proposal = NULL, receipt = NULL, salt = NULL, fingerprint = ''
		 WHERE id IN (SELECT id FROM approvals WHERE proposal IS NOT NULL AND ended_at < ? LIMIT ?)`,
		`UPDATE operations SET receipt = NULL
		 WHERE execution IN (SELECT execution FROM operations WHERE receipt IS NOT NULL AND ended_at < ? LIMIT ?)`,
	} {
		for {
			erased := s.write(ctx).Exec(statement, before, rowsPerStatement)
			if erased.Error != nil {
				return erased.Error
			}
			if erased.RowsAffected < rowsPerStatement {
				break
			}
		}
	}
	// These were left by a sender that ended in the middle of a call.
	return s.write(ctx).Where("deadline < ?", Now().Add(-time.Minute)).Delete(&ForwardedCall{}).Error
}
