package model

import (
	"context"

	"gorm.io/gorm/clause"
)

// notification records that a notifier has taken one event of an approval.
type notification struct{ Approval, ID string }

// RecordNotification notes a delivery. Noting it again does nothing.
func (s *Store) RecordNotification(ctx context.Context, approval, id string) error {
	return s.write(ctx).Clauses(clause.OnConflict{DoNothing: true}).Create(&notification{Approval: approval, ID: id}).Error
}

// Notifications returns the ids of those that were delivered for an approval.
func (s *Store) Notifications(ctx context.Context, approval string) (ids []string, err error) {
	err = s.read(ctx).Model(&notification{}).Where("approval = ?", approval).Pluck("id", &ids).Error
	return ids, err
}
