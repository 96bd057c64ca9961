package testkit

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/process"
)

// Output is what a finished command left.
type Output struct {
	Stdout, Stderr string
	ExitCode       int
}

func (o Output) String() string {
	return fmt.Sprintf("exit code %d\nstdout: %s\nstderr: %s", o.ExitCode, o.Stdout, o.Stderr)
}

// Run runs cmd to its end, whatever its exit code.
func Run(t testing.TB, cmd *exec.Cmd) Output {
	t.Helper()
	return Background(t, cmd)()
}

// Background starts cmd, and returns a function that waits for its end.
// A command that outlasts the test is killed.
func Background(t testing.TB, cmd *exec.Cmd) (wait func() Output) {
	t.Helper()
	var stdout strings.Builder
	cmd.Stdout = &stdout
	running, err := process.Start(cmd)
	require.NoError(t, err)
	t.Cleanup(running.Kill)
	return func() Output {
		t.Helper()
		code, err := running.Wait(Context(t))
		require.NoError(t, err)
		return Output{Stdout: stdout.String(), Stderr: running.Log(), ExitCode: code}
	}
}
