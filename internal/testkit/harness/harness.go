//go:build tools && linux

// Package harness runs the pinned Claude Code and Codex on a scripted model,
// with an empty HOME, a built environment and a dummy key, and only inside testkit.Isolate.
package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// Server is the name under which a harness knows the gateway.
const Server = "gatehouse"

// Install is a harness as a user has it: on PATH, with its own settings.
type Install struct {
	// Home is HOME, and Project the empty directory that commands run in.
	Home, Project string
	// Env is the whole environment. Its PATH has the harness and nothing else.
	Env []string

	t       testing.TB
	program string
}

// install links name to a native binary below node_modules.
func install(t testing.TB, name, binary string) *Install {
	t.Helper()
	testkit.RequireIsolated(t)
	bin := t.TempDir()
	in := &Install{Home: t.TempDir(), Project: t.TempDir(), t: t, program: filepath.Join(bin, name)}
	require.NoError(t, os.Symlink(testkit.Tool(t, "npm/node_modules/"+binary), in.program))
	in.Env = []string{"HOME=" + in.Home, "PATH=" + bin, "TMPDIR=" + t.TempDir()}
	return in
}

// Command is a command of the harness, not yet started.
func (in *Install) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(in.program, args...)
	cmd.Dir, cmd.Env = in.Project, in.Env
	return cmd
}

func (in *Install) mustRun(args ...string) {
	in.t.Helper()
	output := testkit.Run(in.t, in.Command(args...))
	require.Zero(in.t, output.ExitCode, "%s", output)
}

func (in *Install) prompt(text string, args ...string) (wait func() testkit.Output) {
	in.t.Helper()
	cmd := in.Command(args...)
	cmd.Stdin = strings.NewReader(text)
	return testkit.Background(in.t, cmd)
}

// nodeArch and rustArch are this machine's architecture in the names of the harnesses' packages.
func nodeArch() string { return strings.Replace(runtime.GOARCH, "amd64", "x64", 1) }
func rustArch() string {
	return strings.NewReplacer("amd64", "x86_64", "arm64", "aarch64").Replace(runtime.GOARCH)
}
