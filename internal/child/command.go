// Package child builds the processes that the gateway starts. Each gets a built
// environment, never the gateway's, and a process group of its own.
package child

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// inherited are the only variables that a child gets from the gateway.
var inherited = []string{"HOME", "LANG", "LC_ALL", "LC_CTYPE", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"}

// ErrNotOnPath is wrapped by the error for a program that can't be found.
var ErrNotOnPath = errors.New("not on PATH")

// Command prepares argv, which can't be empty, to run in dir without a shell,
// with the inherited variables and those of env. Linux kills the child when the
// thread that started it ends, so start it and wait for it on a locked one, as Run does.
func Command(argv []string, env map[string]string, dir string) (*exec.Cmd, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	built := BuildEnv(env)
	program, err := FindProgram(argv[0], dir, built["PATH"])
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, argv[1:]...)
	command.Dir, command.Env, command.SysProcAttr = dir, Environ(built), processAttributes()
	return command, nil
}

// BuildEnv returns env, over the inherited variables and those named by also.
func BuildEnv(env map[string]string, also ...string) map[string]string {
	built := map[string]string{}
	for _, name := range slices.Concat(inherited, also) {
		if value, ok := os.LookupEnv(name); ok {
			built[name] = value
		}
	}
	maps.Copy(built, env)
	return built
}

// Environ is a built environment as exec takes it.
func Environ(built map[string]string) []string {
	environ := []string{} // nil would mean all of the gateway's
	for _, name := range slices.Sorted(maps.Keys(built)) {
		environ = append(environ, name+"="+built[name])
	}
	return environ
}

// CheckEnv refuses a name that no variable can have. Its error quotes no value.
func CheckEnv(env map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("%q is not a variable's name", name)
		}
	}
	return nil
}

// FindProgram searches the child's PATH, where exec would search the gateway's.
// A name with a slash is a path from dir.
func FindProgram(name, dir, path string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	if strings.Contains(name, "/") {
		return filepath.Join(dir, name), nil
	}
	for _, entry := range filepath.SplitList(path) {
		if !filepath.IsAbs(entry) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(entry, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("the program %q is %w", name, ErrNotOnPath)
}
