package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repository makes one at dir with a committed README, and returns the way to run git there.
func Repository(t testing.TB, dir string) (git func(args ...string) string) {
	t.Helper()
	git = func(args ...string) string {
		t.Helper()
		cmd := exec.Command("git", args...)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		output := Run(t, cmd)
		require.Zero(t, output.ExitCode, "%s", output)
		return strings.TrimSpace(output.Stdout)
	}
	require.NoError(t, os.MkdirAll(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "README"), []byte("read me\n"), 0o600))
	git("init", "--quiet")
	git("config", "user.name", "test")
	git("config", "user.email", "test@example.com")
	git("add", ".")
	git("commit", "--quiet", "--message", "Begin")
	return git
}
