package gateway

import (
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// BinaryVariable names a gatehouse binary to test, by its absolute path.
const BinaryVariable = "GATEHOUSE_BINARY"

var built struct {
	once   sync.Once
	path   string
	output []byte
	err    error
}

// Binary is the path in $GATEHOUSE_BINARY, or else of a build that the tests of this run share.
func Binary(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(BinaryVariable); path != "" {
		require.FileExists(t, path, "named by $"+BinaryVariable) // the stat also keys go test's cache
		return path
	}
	built.once.Do(func() {
		built.path = filepath.Join(testkit.SharedDir(t), "gatehouse")
		build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", built.path, "./cmd/gatehouse")
		build.Dir, build.Env = testkit.Root(t), append(os.Environ(), "CGO_ENABLED=0")
		built.output, built.err = build.CombinedOutput()
	})
	require.NoError(t, built.err, "building gatehouse: %s", built.output)
	return built.path
}
