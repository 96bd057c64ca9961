package codex

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/pelletier/go-toml/v2"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/worktree"
)

const (
	homeName  = "codex"
	guideFile = "AGENTS.md"
	// guideBytes is Codex's own limit.
	guideBytes = 32 << 10
)

// homeOf is the session's CODEX_HOME. Codex writes to that, so it is never the owner's.
func homeOf(launch *harness.Launch) string { return filepath.Join(launch.StateDir, homeName) }

// prepareHome writes all that Codex reads at its start, and points Env there.
func prepareHome(launch *harness.Launch, hooks hookSet) error {
	if err := os.MkdirAll(homeOf(launch), 0o700); err != nil {
		return err
	}
	owners, err := borrowLogin(launch)
	if err != nil {
		return err
	}
	files := map[string][]byte{hooksFile: hooks.file(), guideFile: nil}
	if files[settingsFile], err = toml.Marshal(settingsOf(launch, owners)); err != nil {
		return err
	}
	if launch.Engine.Provisioning == harness.Full {
		files[guideFile] = repositoryGuide(launch.Workdir)
	}
	for name, content := range files {
		if _, err := launch.WriteFile(filepath.Join(homeName, name), content); err != nil {
			return err
		}
	}
	launch.Env[homeVariable] = homeOf(launch)
	if launch.Engine.Permissions != harness.Sandboxed || launch.Engine.Env["TMPDIR"] != "" {
		return nil
	}
	// The sandbox may write to all of TMPDIR, where others keep files too.
	launch.Env["TMPDIR"] = filepath.Join(launch.StateDir, "tmp")
	return os.MkdirAll(launch.Env["TMPDIR"], 0o700)
}

// repositoryGuide joins the AGENTS.md files from the checkout's top down to
// workdir, which Codex doesn't read in a project whose settings it distrusts.
func repositoryGuide(workdir string) []byte {
	top, found := worktree.Top(workdir)
	if !found {
		top = workdir
	}
	root, err := os.OpenRoot(top) // no link leads out of it
	if err != nil {
		return nil
	}
	defer root.Close()
	var guide []byte
	for dir, _ := filepath.Rel(top, workdir); ; dir = filepath.Dir(dir) {
		if text := readGuide(root, dir); len(text) > 0 {
			guide = bytes.Join([][]byte{text, guide}, []byte("\n\n"))
		}
		if dir == "." {
			return bytes.ToValidUTF8(guide[:min(len(guide), guideBytes)], nil)
		}
	}
}

func readGuide(root *os.Root, dir string) []byte {
	for _, name := range []string{"AGENTS.override.md", guideFile} {
		if file, err := root.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
			text, _ := io.ReadAll(io.LimitReader(file, guideBytes)) // what can't be read is no guide
			_ = file.Close()
			return text
		}
	}
	return nil
}
