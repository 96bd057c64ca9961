package config

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestARetentionThatCouldBeMeantAsALongOneIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"audit: {retention: 0s}":                      "audit.retention: must be longer than 0; leave it out",
		"audit: {retention: 6m}":                      "6m is minutes, not months; write days, as in 180d, or 360s",
		"workspaces: {b: {audit: {retention: 0d}}}":   "workspaces.b.audit.retention: must be longer than 0",
		"workspaces: {b: {audit: {retention: -90d}}}": "is not a length of time",
	} {
		dir := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(dir, FileName), []byte(text), 0o600))
		_, err := Load("", dir)
		require.ErrorContains(t, err, want)
	}
	require.Equal(t, 90*day, mustLoad(t, "audit: {retention: 90d}").Default.Audit.Retention.Std())
}
