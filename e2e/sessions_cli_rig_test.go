package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/process"
)

// The engine shell runs its input as a script.
const sessionsCLISettings = `
people: {sam: {role: member}, kim: {role: member}}
profiles:
  opener: {verbs: ["session.*"], engines: ["*"]}
engines:
  echo: {driver: command, command: [cat]}
  shell: {driver: command, command: [sh], profile: opener, roots: [%q], env: {GATEHOUSE: %q}}
  absent: {driver: command, command: [no-such-program]}
`

// These are scripts for the engine shell.
const (
	scriptThatHangs = "sleep 600"
	// scriptThatAsks reports a tool's use as a harness does, and prints the reply to its permission request.
	scriptThatAsks = `hook() { printf '{"hook_event_name":"%s","tool_name":"Bash","tool_use_id":"%s","tool_input":{"command":"rm -r build"},"tool_response":"gone"}' $1 $$ | "$GATEHOUSE" hook; }
hook PreToolUse >/dev/null; hook PermissionRequest; hook PostToolUse >/dev/null`
)

// sessionsCLI is a gateway as a person at `gatehouse sessions` has it.
type sessionsCLI struct {
	*gateway.Gateway
	t *testing.T
	// repository is the root of the engine shell.
	repository string
}

func startSessionsCLI(t *testing.T, moreSettings string) sessionsCLI {
	t.Helper()
	c := sessionsCLI{Gateway: gateway.New(t, ""), t: t}
	c.repository = filepath.Join(c.Home, "repository")
	require.NoError(t, os.MkdirAll(filepath.Join(c.repository, "docs"), 0o700))
	c.WriteSettings(fmt.Sprintf(sessionsCLISettings, c.repository, gateway.Binary(t)) + moreSettings)
	c.Serve()
	return c
}

func (c sessionsCLI) run(name string, test func(t *testing.T, c sessionsCLI)) {
	c.t.Run(name, func(t *testing.T) { test(t, sessionsCLI{c.For(t), t, c.repository}) })
}

// prints runs a sessions command that has to succeed, and returns its stdout without the last line feed.
func (c sessionsCLI) prints(args ...string) string {
	c.t.Helper()
	return strings.TrimSuffix(c.MustRun(append([]string{"sessions"}, args...)...).Stdout, "\n")
}

func (c sessionsCLI) piped(stdin string, args ...string) testkit.Output {
	c.t.Helper()
	command := c.Command(append([]string{"sessions"}, args...)...)
	command.Stdin = strings.NewReader(stdin)
	return testkit.Run(c.t, command)
}

// fails requires an exit status, a complaint, and nothing on stdout.
func (c sessionsCLI) fails(status int, complaint string, args ...string) {
	c.t.Helper()
	output := c.piped("", args...)
	require.Equal(c.t, status, output.ExitCode, "%v: %s", args, output)
	require.Contains(c.t, output.Stderr, complaint, args)
	require.Empty(c.t, output.Stdout, args)
}

func (c sessionsCLI) show(id string) api.SessionDetail {
	c.t.Helper()
	return gateway.JSON[api.SessionDetail](c.Gateway, "sessions", "show", id)
}

func (c sessionsCLI) awaitStatus(id string, status api.SessionStatus) (session api.SessionDetail) {
	c.t.Helper()
	testkit.Await(c.t, fmt.Sprintf("%s to be %s", id, status), func() bool {
		session = c.show(id)
		return session.Status == status
	})
	return session
}

// cliInBackground is a sessions command that is still running.
type cliInBackground struct {
	*process.Process
	t      *testing.T
	stdout *strings.Builder
}

func (c sessionsCLI) background(args ...string) cliInBackground {
	c.t.Helper()
	command, stdout := c.Command(append([]string{"sessions"}, args...)...), &strings.Builder{}
	command.Stdout = stdout
	running, err := process.Start(command)
	require.NoError(c.t, err)
	c.t.Cleanup(running.Kill)
	return cliInBackground{running, c.t, stdout}
}

// says waits for a pattern on stderr, and returns its last group.
func (b cliInBackground) says(pattern string) string {
	b.t.Helper()
	match, err := b.AwaitLog(testkit.Context(b.t), pattern)
	require.NoError(b.t, err)
	return match[len(match)-1]
}

// exits returns all of stdout.
func (b cliInBackground) exits(status int) string {
	b.t.Helper()
	code, err := b.Wait(testkit.Context(b.t))
	require.NoError(b.t, err)
	require.Equal(b.t, status, code, b.Log())
	return b.stdout.String()
}
