package mcpupstream_test

import (
	"bufio"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestTheChildDiesWithAKilledGateway(t *testing.T) {
	gateway := exec.CommandContext(t.Context(), childSettings(t, "gateway").Command[0])
	gateway.Dir, gateway.Env = t.TempDir(), []string{roleVariable + "=gateway"}
	fifo := openLifeline(t, gateway.Dir, func() {
		output, err := gateway.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, gateway.Start())
		line, err := bufio.NewReader(output).ReadString('\n')
		require.NoError(t, err)
		require.Equal(t, "ready\n", line)
	})
	require.NoError(t, gateway.Process.Kill())
	require.ErrorContains(t, gateway.Wait(), "killed")
	awaitEnd(t, fifo)
}

func TestCloseLeavesNoGoroutineOrDescriptor(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // finalizers would hide a leaked file
	descriptors := func() int {
		open, err := os.ReadDir("/proc/self/fd")
		require.NoError(t, err)
		return len(open)
	}
	overHTTP := serve(t, peerHandler(newPeer(), nil))
	before := descriptors()

	child := start(t, childSettings(t, "raw"))
	child.fails(t.Context(), write("die", `{}`), verb.OutcomeUnknown)
	child.text("environment", `{}`)
	child.Close()
	require.LessOrEqual(t, descriptors(), before)

	remote := start(t, overHTTP)
	checkConcurrentCalls(t, remote)
	remote.Close()
	// A goroutine's last instructions, and the server's side of a closed
	// connection, give no event to wait for.
	require.EventuallyWithT(t, func(t *assert.CollectT) {
		var stacks strings.Builder
		require.NoError(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		require.NotRegexp(t, `mcpupstream\.|mark3labs|persistConn`, stacks.String())
		require.LessOrEqual(t, descriptors(), before)
	}, time.Minute, time.Millisecond)
}
