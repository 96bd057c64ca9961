package model

import (
	"context"

	"gorm.io/gorm/clause"
)

// ToolUse ties together what an attempt's hooks say of one use of a harness's
// own tool, so that a repeated hook changes nothing. It holds only ids and digests.
type ToolUse struct {
	Attempt string `gorm:"primaryKey"`
	Key     string `gorm:"primaryKey"`
	// Subject is equal for the hooks about one use, which don't all carry its id.
	Subject   string
	Execution string
	// Refusal is why the use was refused, if it was.
	Refusal string
	// Request is the key under which permission was asked, and Approval what came of it.
	Request, Approval string
	// EndedBy stands for what ended the use. It is empty until then.
	EndedBy string
}

// SaveToolUse stores a use, new or changed, of a session that is locked.
func (s *Store) SaveToolUse(ctx context.Context, use *ToolUse) error {
	return s.write(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(use).Error
}

// ToolUse returns the latest use of an attempt that has the fields which are
// set in like, preferring one that hasn't asked for permission. With open, it must not have ended.
func (s *Store) ToolUse(ctx context.Context, like ToolUse, open bool) (*ToolUse, error) {
	query := s.read(ctx).Where(&like)
	if open {
		query = query.Where("ended_by = ''")
	}
	return first[ToolUse](query.Order("approval <> '', execution DESC"))
}

// OpenToolUses returns an attempt's uses that haven't ended.
func (s *Store) OpenToolUses(ctx context.Context, attempt string) ([]ToolUse, error) {
	return all[ToolUse](s.read(ctx).Where("attempt = ? AND ended_by = ''", attempt))
}

// ForgetToolUses removes those of an attempt that has ended.
func (s *Store) ForgetToolUses(ctx context.Context, attempt string) error {
	return s.write(ctx).Where("attempt = ?", attempt).Delete(&ToolUse{}).Error
}
