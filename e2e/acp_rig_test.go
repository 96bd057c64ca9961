//go:build tools && linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

// nodeHarness is what differs between pi and Gemini CLI.
type nodeHarness struct {
	// name is its program's and its engine's, and driver the settings that choose it.
	name, driver string
	// logIn starts a model, and returns the files and the variables of an owner who uses it with ownersKey.
	logIn func(*testing.T) (model *scripted.Model, files map[string]string, env []string)
	// keyHeader carries the key to the model, and instructions is the path of the system prompt in a request.
	keyHeader, instructions string
	// mcpTool is a format, for a server and a tool.
	mcpTool, shell, read, readPath string
	// grantingFile, with the content granting, is a project's attempt to have more than is approved.
	grantingFile, granting string
	// conversations matches the files in a driver's directory that it resumes from.
	conversations string
	// tokens is what one response of the model uses.
	tokens int64
}

const ownersKey = "dummy-key-of-the-owner"

// nodeRig is a gateway whose owner has the harness on PATH, and is logged in.
type nodeRig struct {
	nodeHarness
	*gateway.Gateway
	t      *testing.T
	model  *scripted.Model
	client *mcpclient.Raw
	// root is the workdir of the engine "own".
	root string
}

// startNodeRig declares the engine "own", which is full and has more settings, unless those are empty.
func startNodeRig(t *testing.T, h nodeHarness, more string, moreEnv ...string) *nodeRig {
	t.Helper()
	testkit.RequireIsolated(t)
	r := &nodeRig{nodeHarness: h, t: t, root: t.TempDir()}
	settings := `profiles: {opener: {verbs: ["*"], engines: ["*"]}}`
	if more != "" {
		settings += fmt.Sprintf("\nengines: {own: {%s, provisioning: full, roots: [%q], %s}}", h.driver, r.root, more)
	}
	r.Gateway = gateway.New(t, settings)
	bin := t.TempDir()
	for _, tool := range []string{"npm/node_modules/.bin/" + h.name, "conda/bin/node", "conda/bin/bwrap"} {
		require.NoError(t, os.Symlink(testkit.Tool(t, tool), filepath.Join(bin, filepath.Base(tool))))
	}
	model, files, env := h.logIn(t)
	r.model, r.Env = model, slices.Concat(r.Env, env, moreEnv, []string{"PATH=" + bin + ":/usr/bin:/bin"})
	for name, content := range files {
		r.write(filepath.Join(r.Home, name), content)
	}
	r.Serve()
	r.client = r.Client("--profile", "opener")
	before := r.ownersFiles()
	t.Cleanup(func() { require.Equal(t, before, r.ownersFiles(), "the owner's home") })
	return r
}

func (r *nodeRig) write(path, content string) {
	r.t.Helper()
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
}

func (r *nodeRig) ownersFiles() map[string]string {
	files := map[string]string{}
	require.NoError(r.t, filepath.WalkDir(r.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(path)
		files[path] = string(content)
		return err
	}))
	return files
}

func (r *nodeRig) tool(server, name string) string { return fmt.Sprintf(r.mcpTool, server, name) }

func (r *nodeRig) run(command string) scripted.Step {
	return scripted.Call(r.shell, `{"command":`+mcpclient.Quote(command)+`}`)
}

func (r *nodeRig) reads(path string) scripted.Step {
	return scripted.Call(r.read, fmt.Sprintf(`{%q:%q}`, r.readPath, path))
}

// hangs is the step for a request that a harness may get to send before it is stopped.
func (r *nodeRig) hangs(scripted.Request) scripted.Action {
	<-r.t.Context().Done()
	return scripted.Action{}
}

// awaitRequest returns the approval that a work is blocked on.
func (r *nodeRig) awaitRequest(work string) gateway.Approval {
	r.t.Helper()
	r.client.AwaitWork(work, api.WorkBlocked)
	return r.Approval(r.AwaitPending().ID)
}

func (r *nodeRig) approve(approval gateway.Approval) {
	r.t.Helper()
	r.MustRun("approvals", "approve", approval.ID)
	r.AwaitApproval(approval.ID, "applied")
}

// calls are the audit entries below a work's, oldest first, and each as "verb outcome".
func (r *nodeRig) calls(work string) (entries []api.AuditEntry, lines []string) {
	parent := r.client.Work(work).Execution
	for _, entry := range slices.Backward(gateway.JSON[[]api.AuditEntry](r.Gateway, "audit", "list")) {
		if entry.Parent == parent {
			entries, lines = append(entries, entry), append(lines, entry.Verb+" "+entry.Outcome)
		}
	}
	return entries, lines
}

// failure waits for a work that has to fail, and returns why it did.
func (r *nodeRig) failure(work string) string {
	r.t.Helper()
	ended := r.client.AwaitWork(work, api.WorkReady)
	require.Equal(r.t, model.WorkFailed, ended.Outcome)
	return ended.Reason
}

// commandLines are those of the processes in this test's network namespace, but for its own and the server's.
func (r *nodeRig) commandLines() (lines []string) {
	ours, err := os.Readlink("/proc/self/ns/net")
	require.NoError(r.t, err)
	processes, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(r.t, err)
	for _, process := range processes {
		theirs, _ := os.Readlink(process + "/ns/net") // it may have ended
		line, _ := os.ReadFile(process + "/cmdline")
		if theirs == ours && len(line) > 0 && !slices.Contains([]string{fmt.Sprint(os.Getpid()), fmt.Sprint(r.Server.PID())}, filepath.Base(process)) {
			lines = append(lines, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return lines
}
