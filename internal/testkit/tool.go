//go:build tools

package testkit

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Tool is the full path of a file that `make tools` installs, given its path
// below .tools. A missing one fails the test.
func Tool(t testing.TB, path string) string {
	t.Helper()
	full := filepath.Join(Root(t), ".tools", path)
	require.FileExists(t, full, "run `make tools` to install the pinned tools")
	return full
}
