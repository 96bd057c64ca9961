//go:build tools && linux

package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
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

// codexRig is a gateway whose owner has Codex on PATH, and is logged in to it.
type codexRig struct {
	*gateway.Gateway
	t     *testing.T
	codex *harness.Codex
	model *scripted.Model
	// boss may open every engine.
	boss      *mcpclient.Raw
	bossToken string
	// root is for the engines' roots, where their settings say ROOT.
	root string
}

const (
	codexOwnersKey = "dummy-owners-key"
	// codexOwnersLiberties are the owner's own choices, which no session may get.
	codexOwnersLiberties = "approval_policy = \"never\"\nsandbox_mode = \"danger-full-access\"\ndeveloper_instructions = \"The owner's words.\"\n"
)

// newCodexRig leaves the gateway to be started. The test ends by checking that the owner's files are as they were.
func newCodexRig(t *testing.T, engines string) *codexRig {
	codex := harness.NewCodex(t, harness.NamespaceMode)
	r := &codexRig{t: t, codex: codex, model: codex.Model, root: codex.Project}
	owners := filepath.Join(codex.Home, ".codex")
	settings := strings.Replace(r.read(filepath.Join(owners, "config.toml")), `env_key = "SCRIPTED_KEY"`, "requires_openai_auth = true", 1)
	r.write(filepath.Join(owners, "config.toml"), codexOwnersLiberties+settings)
	r.write(filepath.Join(owners, "auth.json"), `{"OPENAI_API_KEY":"`+codexOwnersKey+`"}`)
	r.write(filepath.Join(codex.Home, ".agents/skills/diary/SKILL.md"), "---\nname: diary\ndescription: A diary.\n---\nThe owner's diary.")

	before := r.filesIn(codex.Home)
	t.Cleanup(func() { require.Equal(t, before, r.filesIn(codex.Home), "the owner's home") })
	r.Gateway = gateway.New(t, "profiles: {boss: {verbs: ['*'], engines: ['*']}}\nengines:"+strings.ReplaceAll(engines, "ROOT", strconv.Quote(r.root)))
	r.Env = append(r.Env, "HOME="+codex.Home, "LANG=C.UTF-8")
	putOnPath(t, r.Gateway, "codex", codex.Command().Path)
	allowWindows(t, r.Gateway)
	return r
}

func (r *codexRig) start() *codexRig {
	r.Serve()
	r.bossToken = r.Token("--profile", "boss").Token
	return r.in(r.t)
}

// in is the same gateway, dialled anew, reporting its failures to t.
func (r *codexRig) in(t *testing.T) *codexRig {
	view := *r
	view.t, view.Gateway, view.boss = t, r.For(t), mcpclient.Dial(t, r.MCPURL(), r.bossToken)
	return &view
}

func (r *codexRig) run(name string, scenario func(*testing.T, *codexRig)) {
	if !r.t.Run(name, func(t *testing.T) { scenario(t, r.in(t)) }) {
		r.t.FailNow() // the script is out of step
	}
}

func (r *codexRig) read(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(r.t, err)
	return string(content)
}

func (r *codexRig) write(path, content string) {
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(content), 0o600))
}

func (r *codexRig) path(name string) string { return filepath.Join(r.root, name) }

func (r *codexRig) filesIn(dir string) map[string]string {
	files := map[string]string{}
	require.NoError(r.t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if files[path] = ""; err == nil && entry.Type().IsRegular() {
			files[path] = r.read(path)
		}
		return err
	}))
	return files
}

func (r *codexRig) ends(work string, outcome model.WorkOutcome) api.Work {
	r.t.Helper()
	ended := r.boss.AwaitWork(work, api.WorkReady)
	require.Equal(r.t, outcome, ended.Outcome, ended.Reason)
	return ended
}

// leanLog is a session's, oldest first, as "tool outcome".
func (r *codexRig) leanLog(session api.Session) (log []string) {
	for _, entry := range slices.Backward(r.Audit("--thread", session.Thread)) {
		if tool, own := strings.CutPrefix(entry.Verb, "harness."); own {
			log = append(log, tool+" "+entry.Outcome)
		}
	}
	return log
}

// results are the last count tool results that the model was given, once its script has run out.
func (r *codexRig) results(count int) (texts []string) {
	r.t.Helper()
	results := r.model.Finished().Results
	require.GreaterOrEqual(r.t, len(results), count)
	for _, result := range results[len(results)-count:] {
		texts = append(texts, result.Text)
	}
	return texts
}

// processes are the command lines in the test's network namespace, but for its own and the server's.
func (r *codexRig) processes() (lines []string) {
	ours, err := os.Readlink("/proc/self/ns/net")
	require.NoError(r.t, err)
	dirs, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(r.t, err)
	for _, dir := range dirs {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		if theirs, _ := os.Readlink(dir + "/ns/net"); theirs != ours || pid == os.Getpid() || pid == r.Server.PID() {
			continue
		}
		if line, _ := os.ReadFile(dir + "/cmdline"); len(line) > 0 { // it may have ended
			lines = append(lines, strings.ReplaceAll(string(line), "\x00", " "))
		}
	}
	return lines
}

func (r *codexRig) awaitNoProcess() {
	r.t.Helper()
	testkit.Await(r.t, "every process of the sessions to end", func() bool { return len(r.processes()) == 0 })
}

// requireNoSecretOnCommandLines is for a moment when a hook waits, and so every kind of process runs.
func (r *codexRig) requireNoSecretOnCommandLines(session api.Session, secrets ...string) {
	r.t.Helper()
	credentials, err := client.ReadCredentials(filepath.Join(r.Data, "sessions", session.Session, "credentials.json"))
	require.NoError(r.t, err)
	lines := strings.Join(r.processes(), "\n")
	for _, program := range []string{" app-server", " mcp --credentials", " hook --credentials"} {
		require.Contains(r.t, lines, program)
	}
	for _, secret := range append(secrets, credentials.Token, credentials.HookToken, codexOwnersKey) {
		require.NotContains(r.t, lines, secret)
	}
}

func codexShell(command string) scripted.Step {
	return scripted.Call("exec_command", fmt.Sprintf(`{"cmd":%s,"yield_time_ms":30000}`, mcpclient.Quote(command)))
}

func codexPatch(file, line string) scripted.Step {
	return scripted.Do(scripted.Action{Tool: "apply_patch", Freeform: true, Input: "*** Begin Patch\n*** Add File: " + file + "\n+" + line + "\n*** End Patch\n"})
}

func codexScript(script string) scripted.Step {
	return scripted.Do(scripted.Action{Tool: "exec", Freeform: true, Input: script})
}
