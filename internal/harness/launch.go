package harness

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gatehouse/gatehouse/internal/child"
)

// Command prepares the harness with further arguments, in Workdir and with Env as it is now.
func (l *Launch) Command(args ...string) *exec.Cmd {
	command := exec.Command(l.Program[0], slices.Concat(l.Program[1:], args)...)
	command.Dir, command.Env = l.Workdir, child.Environ(l.Env)
	return command
}

// Setenv adds variables to Env.
func (l *Launch) Setenv(variables map[string]string) { maps.Copy(l.Env, variables) }

// WriteFile replaces a private file below StateDir, and returns its path.
func (l *Launch) WriteFile(name string, content []byte) (string, error) {
	path := filepath.Join(l.StateDir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, content, 0o600)
}

const complaintBytes = 2000

// Complaints is a process's stderr. It keeps the end, which says why the process failed.
type Complaints struct {
	mu   sync.Mutex
	tail []byte
}

func (c *Complaints) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tail = append(c.tail, p...)
	c.tail = c.tail[max(0, len(c.tail)-complaintBytes):]
	return len(p), nil
}

// Explain adds the complaints, if there are any, to an error.
func (c *Complaints) Explain(err error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	said := strings.TrimSpace(strings.ToValidUTF8(string(c.tail), ""))
	if err == nil || said == "" {
		return err
	}
	return fmt.Errorf("%w: %s", err, said)
}
