package model

import "context"

// InputStarts returns the first bytes of these works' inputs, and no other part of their texts.
func (s *Store) InputStarts(ctx context.Context, works []string, size int) ([]WorkText, error) {
	return all[WorkText](s.read(ctx).Select("work, substr(input, 1, ?) AS input", size).Where("work IN ?", works))
}
