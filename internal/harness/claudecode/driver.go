// Package claudecode is the driver for Claude Code: `claude --print` for each
// headless turn, and the interactive program in a window.
//
// Each session has a configuration directory of its own. Of the owner's it
// takes only the login, and of the workdir's only the instructions.
package claudecode

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// Driver implements harness.WindowDriver.
type Driver struct{}

// ownFlags would undo the engine's provisioning, or take its conversation or its hooks away.
var ownFlags = []string{
	"--print", "-p", "--input-format", "--output-format", "--resume", "-r", "--continue", "-c", "--session-id",
	"--settings", "--setting-sources", "--mcp-config", "--permission-mode", "--dangerously-skip-permissions", "--bare", "--safe-mode",
}

// Validate implements harness.Driver.
func (Driver) Validate(engine harness.Settings) error {
	// Only what follows the harness's name is its own: a wrapper may have flags of the same names.
	program := slices.IndexFunc(engine.Command, func(word string) bool { return word == "claude" || strings.HasSuffix(word, "/claude") })
	if program < 0 {
		return nil
	}
	for _, argument := range engine.Command[program+1:] {
		flag, _, _ := strings.Cut(argument, "=")
		if slices.Contains(ownFlags, flag) {
			return fmt.Errorf("command can't have %s, since the driver decides that", flag)
		}
	}
	return nil
}

// Plan implements harness.Driver.
func (Driver) Plan(engine harness.Settings) (harness.Plan, error) {
	plan := harness.Plan{Program: []string{"claude"}, Locations: locations, Logins: logins, Tokens: true, Cost: true}
	if sandboxed(engine) && runtime.GOOS == "linux" {
		plan.Needs = []string{"bwrap", "socat"}
	}
	return plan, nil
}

func sandboxed(engine harness.Settings) bool {
	return engine.Provisioning == harness.Full && engine.Permissions == harness.Sandboxed
}
