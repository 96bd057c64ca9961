package mcpupstream

import (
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

func newCommand(s Settings, dir string) (*exec.Cmd, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	env := map[string]string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			env[name] = value
		}
	}
	maps.Copy(env, s.Env)
	program, err := findProgram(s.Command[0], dir, env["PATH"])
	if err != nil {
		return nil, err
	}
	command := exec.Command(program, s.Command[1:]...)
	command.Dir, command.SysProcAttr = dir, processAttributes()
	command.Env = []string{} // nil would mean all of the gateway's
	for _, name := range slices.Sorted(maps.Keys(env)) {
		command.Env = append(command.Env, name+"="+env[name])
	}
	return command, nil
}

// findProgram searches the child's PATH, where exec would search the gateway's.
func findProgram(name, dir, path string) (string, error) {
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
	return "", fmt.Errorf("the program %q is not on PATH", name)
}
