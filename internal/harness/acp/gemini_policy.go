package acp

import "fmt"

// geminiPolicy holds for every engine. A subagent's tools would be neither reported nor asked about,
// and plan mode has rules of its own, which can end in a mode that asks less.
const geminiPolicy = `
[[rule]]
toolName = ["invoke_agent", "enter_plan_mode", "exit_plan_mode"]
decision = "deny"
priority = 900
`

// A rule with a pattern overrides Gemini CLI's own view of which commands are safe or dangerous.
const (
	geminiAskPolicy = `
[[rule]]
toolName = "run_shell_command"
argsPattern = "command"
decision = "ask_user"
priority = 800
`
	geminiSandboxedPolicy = `
[[rule]]
toolName = "run_shell_command"
argsPattern = "command"
decision = "allow"
allowRedirection = true
allowCommandSubstitution = true
priority = 800

[[rule]]
toolName = ["write_file", "replace", "activate_skill"]
decision = "allow"
priority = 800
`
)

// geminiThinPolicy comes before the denial of everything that an empty list of tools brings. Gemini CLI first checks
// an MCP call under a wrong name for its server, and only where that says to ask does it check again under the right one.
const geminiThinPolicy = `
[[rule]]
mcpName = "*"
toolName = "*"
decision = "ask_user"
priority = 800
`

// geminiServerPolicy allows a server's tools.
func geminiServerPolicy(server string) string {
	return fmt.Sprintf("\n[[rule]]\nmcpName = %q\ntoolName = \"*\"\ndecision = \"allow\"\npriority = 900\n", server)
}
