// Package codex is the driver for OpenAI's Codex CLI. It talks to `codex
// app-server`: over stdio for a headless turn, and over a socket that the
// terminal interface shares for a window.
package codex

import (
	"errors"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// Driver implements harness.WindowDriver.
type Driver struct{}

// Validate implements harness.Driver.
func (Driver) Validate(engine harness.Settings) error {
	// Codex's tool names have an underscore for each hyphen.
	seen := map[string]bool{}
	for name := range engine.MCPServers {
		name = strings.ReplaceAll(name, "-", "_")
		if seen[name] {
			return errors.New("two of its mcp_servers would both be " + name + " to Codex")
		}
		seen[name] = true
	}
	return nil
}

// Plan implements harness.Driver.
func (Driver) Plan(harness.Settings) (harness.Plan, error) {
	return harness.Plan{
		Program:   []string{"codex"},
		Locations: []string{homeVariable, "CODEX_CA_CERTIFICATE"},
		Logins:    []string{codexKeyVariable, openAIKeyVariable, baseURLVariable},
		Tokens:    true,
	}, nil
}

// policy is when Codex asks before it acts, and what confines its commands.
type policy struct {
	Approval string `json:"approvalPolicy"`
	Sandbox  string `json:"sandbox"`
}

func policyOf(engine harness.Settings) policy {
	switch {
	case engine.Provisioning != harness.Full:
		return policy{"never", "read-only"}
	case engine.Permissions == harness.Sandboxed:
		// Under "never" Codex would refuse an escalation by itself, and audit wouldn't show it.
		return policy{"on-request", "workspace-write"}
	}
	// Every command and patch is asked about. A request doesn't say whether it
	// is to leave the sandbox, so one would promise the approver nothing.
	return policy{"untrusted", "danger-full-access"}
}
