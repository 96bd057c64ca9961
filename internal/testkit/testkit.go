// Package testkit holds what the tests of several packages share. What needs
// the pinned tools (`make tools`) is behind the build tag "tools".
//
// Its subpackages are gateway (the built binary), mcpclient (clients of it),
// upstream (a programmable MCP server), scripted (model APIs) and process.
package testkit

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Patience bounds every wait. It turns a hang into a failure and measures nothing.
const Patience = 90 * time.Second

// Context ends with the test, or when Patience runs out.
func Context(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	t.Cleanup(cancel)
	return ctx
}

// Await polls until done is true, for a state that announces itself by no event.
// Unlike require.Eventually it stays on the test's goroutine, so done may use require.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for !done() {
		require.True(t, time.Now().Before(deadline), "gave up waiting for %s", what)
		time.Sleep(50 * time.Millisecond)
	}
}

// Receive waits for a value from a channel, or for the channel to close.
func Receive[T any](t testing.TB, what string, from <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(Patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return value
}

// Root is the directory of the module under test.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	require.NoError(t, err)
	for {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		require.NotEqual(t, dir, filepath.Dir(dir), "no go.mod above the working directory")
		dir = filepath.Dir(dir)
	}
}

// FreeAddress is a loopback address and port that nothing listens on just now.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	return listener.Addr().String()
}
