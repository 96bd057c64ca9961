//go:build tools && linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

// peerTest runs body, which starts programs that others wrote, with no network but loopback.
func peerTest(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	testkit.Isolate(t, []string{gateway.BinaryVariable + "=" + gateway.Binary(t)}, body)
}

// nodeProgram is the command line of a pinned npm program, on the pinned Node.js.
func nodeProgram(t *testing.T, name string) (node, script string) {
	t.Helper()
	return testkit.Tool(t, "conda/bin/node"), testkit.Tool(t, "npm/node_modules/.bin/"+name)
}

// runNodeProgram runs a pinned npm program with an empty HOME.
func runNodeProgram(t *testing.T, name string, args ...string) testkit.Output {
	t.Helper()
	testkit.RequireIsolated(t)
	node, script := nodeProgram(t, name)
	cmd := exec.Command(node, append([]string{script}, args...)...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"HOME=" + cmd.Dir, "TMPDIR=" + cmd.Dir, "PATH=" + filepath.Dir(node)}
	return testkit.Run(t, cmd)
}

// peerGateway has the reference servers behind it, as the upstreams "files" and "everything".
type peerGateway struct {
	*gateway.Gateway
	// dir is what "files" serves. It starts with one file, peerNote.
	dir string
}

const (
	peerNote     = "note.txt"
	peerNoteText = "the heron stands on one leg"
)

func startPeerGateway(t *testing.T, moreSettings string) peerGateway {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, peerNote), []byte(peerNoteText), 0o600))
	node, filesystem := nodeProgram(t, "mcp-server-filesystem")
	_, everything := nodeProgram(t, "mcp-server-everything")
	g := peerGateway{dir: dir, Gateway: gateway.Start(t, fmt.Sprintf(`
upstreams:
  files: {mcp: {command: [%[1]q, %[2]q, %[3]q]}}
  everything: {mcp: {command: [%[1]q, %[4]q, stdio]}}
%[5]s
`, node, filesystem, dir, everything, moreSettings))}
	g.awaitUpstreams()
	return g
}

func (g peerGateway) awaitUpstreams() { g.AwaitVerbs("files.write_file", "everything.get-sum") }

func (g peerGateway) path(name string) string { return filepath.Join(g.dir, name) }

// upstreamCalls is the audit trail of the reference servers' verbs, oldest first, as "verb outcome".
func (g peerGateway) upstreamCalls() (calls []string) {
	for _, entry := range slices.Backward(g.Audit()) {
		if strings.HasPrefix(entry.Verb, "files.") || strings.HasPrefix(entry.Verb, "everything.") {
			calls = append(calls, entry.Verb+" "+entry.Outcome)
		}
	}
	return calls
}
