package claudecode

import (
	"maps"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// longestWait is how long a hook or a call may wait for a person.
const longestWait = 7 * 24 * time.Hour

// settings is the file of --settings.
type settings struct {
	loginHelpers
	Hooks       map[string][]hookGroup `json:"hooks"`
	Permissions permissions            `json:"permissions"`
	Sandbox     *sandbox               `json:"sandbox,omitempty"`
	// Inbound is about messages from the owner's other sessions.
	Inbound     string `json:"crossSessionInbound"`
	DeepLinks   string `json:"disableDeepLinkRegistration"`
	Remote      bool   `json:"disableRemoteControl"`
	Suggestions bool   `json:"promptSuggestionEnabled"`
	AwaySummary bool   `json:"awaySummaryEnabled"`
}

type hookGroup struct {
	Matcher string `json:"matcher,omitempty"`
	Hooks   []hook `json:"hooks"`
}

type hook struct {
	Type    string `json:"type"`
	Command string `json:"command"`
	Seconds int    `json:"timeout,omitempty"`
	// Wakes starts a turn with what the command writes to stderr, if it exits with 2.
	Wakes   bool   `json:"asyncRewake,omitempty"`
	Preface string `json:"rewakeMessage,omitempty"`
	Summary string `json:"rewakeSummary,omitempty"`
}

type permissions struct {
	Allow []string `json:"allow"`
	Deny  []string `json:"deny"`
}

type sandbox struct {
	Enabled     bool `json:"enabled"`
	Required    bool `json:"failIfUnavailable"`
	AllowsShell bool `json:"autoAllowBashIfSandboxed"`
	Escapable   bool `json:"allowUnsandboxedCommands"`
	Network     struct {
		NeverAsks bool `json:"strictAllowlist"`
	} `json:"network"`
}

// withheld are tools that need somebody at a terminal, leave the workdir, outlast
// the turn, or reach other agents past the gateway.
var withheld = []string{
	"AskUserQuestion", "EnterPlanMode", "ExitPlanMode", "EnterWorktree", "ExitWorktree",
	"Monitor", "ScheduleWakeup", "Workflow", "RemoteTrigger", "ListAgents", "SendMessage",
}

func newSettings(launch *harness.Launch) settings {
	// The gateway's own tools are gated and audited where they are called.
	const ownTools = "^(?!mcp__" + harness.ServerName + "__)"
	s := settings{
		Hooks: map[string][]hookGroup{
			"PreToolUse": gate(launch, ownTools), "PermissionRequest": gate(launch, ""),
			"PostToolUse": report(launch, ownTools), "PostToolUseFailure": report(launch, ownTools),
		},
		Permissions: permissions{Allow: []string{"mcp__" + harness.ServerName}, Deny: withheld},
		Inbound:     "refuse", DeepLinks: "disable", Remote: true,
	}
	if sandboxed(launch.Engine) {
		s.Sandbox = &sandbox{Enabled: true, Required: true, AllowsShell: true}
		s.Sandbox.Network.NeverAsks = true
		for _, server := range slices.Sorted(maps.Keys(launch.Engine.MCPServers)) {
			s.Permissions.Allow = append(s.Permissions.Allow, "mcp__"+server)
		}
	}
	return s
}

// gate is a hook that the harness waits for. The harness goes ahead when a hook
// times out or exits with anything but 2, so this one gives up first, and fails only with 2.
func gate(launch *harness.Launch, matcher string) []hookGroup {
	command := slices.Concat(launch.Gateway.Hook, []string{"--timeout", (longestWait - time.Minute).String()})
	return []hookGroup{{matcher, []hook{{Type: "command", Command: shellescape.QuoteCommand(command) + " || exit 2", Seconds: int(longestWait.Seconds())}}}}
}

// report is a hook that only tells the gateway.
func report(launch *harness.Launch, matcher string) []hookGroup {
	return []hookGroup{{matcher, []hook{{Type: "command", Command: shellescape.QuoteCommand(launch.Gateway.Hook)}}}}
}
