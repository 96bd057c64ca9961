package testkit

import (
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// lifelines keeps pipes from the garbage collector, so that only the end of
// the test binary closes them.
var lifelines struct {
	sync.Mutex
	pipes []io.Closer
}

// SharedDir makes a directory that outlives t, for what a binary's tests share.
// It is removed when the test binary ends, however that happens.
func SharedDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "gatehouse-test-")
	require.NoError(t, err)
	startJanitor(t, exec.Command("/bin/sh", "-c", `read -r _; rm -rf "$1"`, "janitor", dir))
	return dir
}

// startJanitor starts a command whose stdin closes when the test binary ends.
// Its own process group keeps it from the Ctrl-C that may be the cause.
func startJanitor(t testing.TB, cmd *exec.Cmd) {
	t.Helper()
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Setpgid = true
	lifeline, err := cmd.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lifelines.Lock()
	defer lifelines.Unlock()
	lifelines.pipes = append(lifelines.pipes, lifeline)
}
