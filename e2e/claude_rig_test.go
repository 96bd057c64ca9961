//go:build tools && linux

package e2e

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/client"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/harness"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

// claudeRig is a gateway with Claude Code on its PATH.
type claudeRig struct {
	*gateway.Gateway
	t     *testing.T
	model *scripted.Model
	// root is the engines' one root, and boss an agent that may use them all.
	root      string
	boss      *mcpclient.Raw
	bossToken string
}

const claudeKey = "dummy-key-of-the-engine-itself"

// newClaudeRig is followed by serve.
func newClaudeRig(t *testing.T) *claudeRig {
	claude := harness.NewClaude(t)
	r := &claudeRig{t: t, model: claude.Model, root: claude.Project, Gateway: gateway.New(t, "")}
	putOnPath(t, r.Gateway, "claude", claude.Command().Path)
	putOnPath(t, r.Gateway, "bwrap", testkit.Tool(t, "conda/bin/bwrap"))
	putOnPath(t, r.Gateway, "socat", testkit.Tool(t, "conda/bin/socat"))
	allowWindows(t, r.Gateway)
	return r
}

// engine is a line under engines, on the scripted model.
func (r *claudeRig) engine(name, more string) string {
	return fmt.Sprintf(`  %s: {driver: claude-code, roots: [%q], env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: %s, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", ENABLE_TOOL_SEARCH: "false", GREETING: ahoy}, %s}`+"\n",
		name, r.root, r.model.URL, claudeKey, more)
}

func (r *claudeRig) settings(more string) string {
	return "profiles: {boss: {verbs: [\"*\"], engines: [\"*\"]}}\n" + more
}

func (r *claudeRig) serve(moreSettings string) {
	r.WriteSettings(r.settings(moreSettings))
	r.Serve()
	r.bossToken = r.Token("--profile", "boss").Token
	r.boss = mcpclient.Dial(r.t, r.MCPURL(), r.bossToken)
}

// restart is by kill -9, unless the gateway has ended already.
func (r *claudeRig) restart() {
	r.Restart()
	r.boss = mcpclient.Dial(r.t, r.MCPURL(), r.bossToken)
}

func (r *claudeRig) open(engine string) api.Session {
	r.t.Helper()
	return r.boss.OpenSession(fmt.Sprintf(`{"definition":%q}`, engine))
}

// send adds steps to the script, and sends a work.
func (r *claudeRig) send(session api.Session, input string, steps ...scripted.Step) string {
	r.t.Helper()
	r.model.Then(steps...)
	return r.boss.SendWork(session.Session, input)
}

// ends waits for a work, which has to end with outcome.
func (r *claudeRig) ends(work string, outcome model.WorkOutcome) api.Work {
	r.t.Helper()
	ended := r.boss.AwaitWork(work, api.WorkReady)
	require.Equal(r.t, outcome, ended.Outcome, ended.Reason)
	return ended
}

// held is a step that closes asked, and then waits for release or the test's end.
func (r *claudeRig) held(step scripted.Step) (held scripted.Step, asked <-chan struct{}, release func()) {
	arrived, released := make(chan struct{}), make(chan struct{})
	return func(request scripted.Request) scripted.Action {
		close(arrived)
		select {
		case <-released:
		case <-r.t.Context().Done():
		}
		return step(request)
	}, arrived, func() { close(released) }
}

func claudeShell(command string) scripted.Step {
	return scripted.Call("Bash", `{"command":`+mcpclient.Quote(command)+`}`)
}

// claudeDaemon leaves a process that has left its group, adds a line to the file runs, and doesn't end.
var claudeDaemon = claudeShell("setsid tail -f /dev/null >/dev/null 2>&1 & echo >>runs; tail -f /dev/null")

// approveDaemon returns once claudeDaemon runs, when no command line may hold a secret.
func (r *claudeRig) approveDaemon(session api.Session) (processes []string) {
	r.t.Helper()
	r.MustRun("approvals", "approve", r.AwaitPending().ID)
	var running map[string]string
	var lines string
	testkit.Await(r.t, "the command to run", func() bool {
		running = sessionProcesses(r.t, session.Session)
		lines = "\n" + strings.Join(slices.Collect(maps.Values(running)), "\n")
		return strings.Count(lines, "\ntail -f /dev/null") == 2
	})
	credentials, err := client.ReadCredentials(filepath.Join(r.Data, "sessions", session.Session, "credentials.json"))
	require.NoError(r.t, err)
	require.Contains(r.t, lines, "--mcp-config")
	for _, secret := range []string{credentials.Token, credentials.HookToken, claudeKey} {
		require.NotContains(r.t, lines, secret)
	}
	return slices.Collect(maps.Keys(running))
}

// leanLog is a session's, oldest first, as "tool outcome".
func (r *claudeRig) leanLog(session api.Session) (rows []string) {
	for _, row := range slices.Backward(r.Audit("--thread", session.Thread)) {
		if tool, own := strings.CutPrefix(row.Verb, "harness."); own {
			rows = append(rows, tool+" "+row.Outcome)
		}
	}
	return rows
}

func (r *claudeRig) write(path, content string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
}

// homeFiles are the owner's files, with their contents.
func (r *claudeRig) homeFiles() map[string]string {
	files, home := map[string]string{}, os.DirFS(r.Home)
	require.NoError(r.t, fs.WalkDir(home, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == ".cache/dconf/user" { // the desktop's own, where Claude Code asks it for a setting
			return err
		}
		content, err := fs.ReadFile(home, path)
		files[path] = string(content)
		return err
	}))
	return files
}
