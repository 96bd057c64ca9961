//go:build tools && linux

package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/proctree"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

// allowWindows puts tmux on the PATH of a gateway that has yet to start, and
// ends its windows with the test, since they outlive it.
func allowWindows(t *testing.T, g *gateway.Gateway) {
	putOnPath(t, g, "tmux", testkit.Tool(t, "conda/bin/tmux"))
	t.Cleanup(func() {
		if g.Server != nil {
			g.Kill()
		}
		leashes, err := filepath.Glob(filepath.Join(g.Data, "sessions", "*", "leash"))
		require.NoError(t, err)
		for _, leash := range leashes {
			if t.Failed() {
				capture := exec.Command(testkit.Tool(t, "conda/bin/tmux"), "-uN", "-S", "tmux.sock", "capture-pane", "-p", "-t", "agent:")
				capture.Dir = filepath.Dir(leash)
				screen, _ := capture.Output() // a headless session has none
				t.Logf("the screen of %s:\n%s", filepath.Dir(leash), screen)
			}
			require.NoError(t, proctree.Stop(context.Background(), leash))
		}
	})
}

func putOnPath(t *testing.T, g *gateway.Gateway, name, program string) {
	bin := t.TempDir()
	require.NoError(t, os.Symlink(program, filepath.Join(bin, name)))
	path := ""
	for _, variable := range g.Env {
		if value, is := strings.CutPrefix(variable, "PATH="); is {
			path = value
		}
	}
	g.Setenv("PATH", bin+":"+path)
}

// windowViewer is a person's terminal with `gatehouse sessions attach` in it. It is a tmux server of the test's own.
type windowViewer struct {
	t   *testing.T
	dir string
	env []string
}

func attachWindow(t *testing.T, g *gateway.Gateway, session string) *windowViewer {
	t.Helper()
	v := &windowViewer{t: t, dir: t.TempDir(), env: g.Env}
	attach := g.Command("sessions", "attach", session).Args
	v.tmux(append([]string{"new-session", "-d", "-x", "120", "-y", "40", "sh", "-c", `"$@"; echo "attach exited with $?"; read line`, "sh"}, attach...)...)
	t.Cleanup(func() { _ = v.command("kill-server").Run() }) // it may be closed
	v.awaitText("Ctrl-b d leaves it running")
	return v
}

func (v *windowViewer) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testkit.Tool(v.t, "conda/bin/tmux"), append([]string{"-u", "-f", os.DevNull, "-S", "viewer.sock"}, args...)...)
	cmd.Dir, cmd.Env = v.dir, v.env
	return cmd
}

func (v *windowViewer) tmux(args ...string) string {
	v.t.Helper()
	output := testkit.Run(v.t, v.command(args...))
	require.Zero(v.t, output.ExitCode, "%s", output)
	return output.Stdout
}

func (v *windowViewer) screen() string { return v.tmux("capture-pane", "-p") }

func (v *windowViewer) awaitText(text string) {
	v.t.Helper()
	screen, found := "", false
	defer func() {
		if !found {
			v.t.Logf("the viewer shows:\n%s", screen)
		}
	}()
	testkit.Await(v.t, "the viewer to show "+text, func() bool {
		screen = v.screen()
		found = strings.Contains(screen, text)
		return found
	})
}

// write types text, and returns once it shows.
func (v *windowViewer) write(text string) {
	v.t.Helper()
	v.tmux("send-keys", "-l", text)
	v.awaitText(strings.TrimSpace(text))
}

// press takes tmux's names of keys.
func (v *windowViewer) press(keys ...string) {
	v.t.Helper()
	v.tmux(append([]string{"send-keys"}, keys...)...)
}

func (v *windowViewer) detach() {
	v.t.Helper()
	v.press("C-b", "d")
	v.awaitText("attach exited with 0")
}

// close is the closing of the person's terminal.
func (v *windowViewer) close() { v.tmux("kill-server") }

// sessionProcesses are the command lines of all whose environment names a session, by process id.
func sessionProcesses(t *testing.T, session string) map[string]string {
	entries, err := filepath.Glob("/proc/[0-9]*")
	require.NoError(t, err)
	found := map[string]string{}
	for _, entry := range entries {
		if environ, err := os.ReadFile(entry + "/environ"); err == nil && strings.Contains(string(environ), "/sessions/"+session+"/") {
			line, _ := os.ReadFile(entry + "/cmdline") // it may have ended
			found[filepath.Base(entry)] = strings.ReplaceAll(string(line), "\x00", " ")
		}
	}
	return found
}
