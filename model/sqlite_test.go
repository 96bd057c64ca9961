//go:build !tools

package model

import (
	"path/filepath"
	"testing"
)

// newDatabase returns what opens one new database, any number of times. With
// the build tag "tools", the same tests run on PostgreSQL.
func newDatabase(t testing.TB) func() (*Store, error) {
	path := filepath.Join(t.TempDir(), "odd ?name#%.db")
	return func() (*Store, error) { return OpenSQLite(t.Context(), path) }
}
