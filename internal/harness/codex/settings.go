package codex

import (
	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	settingsFile = "config.toml"
	// startupSeconds is how long an MCP server gets to start.
	startupSeconds = 60
)

// settings are a session's config.toml. They also hold for a conversation that a person starts in its window.
type settings struct {
	Service
	Persona        string               `toml:"developer_instructions,omitempty"`
	Approval       string               `toml:"approval_policy,omitempty"`
	Sandbox        string               `toml:"sandbox_mode,omitempty"`
	WebSearch      string               `toml:"web_search,omitempty"`
	CheckForUpdate bool                 `toml:"check_for_update_on_startup"`
	Features       map[string]bool      `toml:"features"`
	Agents         toggle               `toml:"agents"`
	Tools          map[string]toggle    `toml:"tools"`
	Servers        map[string]mcpServer `toml:"mcp_servers"`
	Projects       map[string]project   `toml:"projects"`

	Workspace struct {
		ExcludeSlashTmp bool `toml:"exclude_slash_tmp"`
	} `toml:"sandbox_workspace_write"`
	Shell struct {
		KeepSecrets bool `toml:"ignore_default_excludes"`
	} `toml:"shell_environment_policy"`
	Skills struct {
		Listed  bool   `toml:"include_instructions"`
		Bundled toggle `toml:"bundled"`
	} `toml:"skills"`
	TUI struct {
		Title []string `toml:"terminal_title"`
	} `toml:"tui"`
}

type toggle struct {
	Enabled bool `toml:"enabled"`
}

type project struct {
	Trust string `toml:"trust_level"`
}

type mcpServer struct {
	Command  string            `toml:"command,omitempty"`
	Args     []string          `toml:"args,omitempty"`
	Env      map[string]string `toml:"env,omitempty"`
	URL      string            `toml:"url,omitempty"`
	Headers  map[string]string `toml:"http_headers,omitempty"`
	Required bool              `toml:"required"`
	Startup  int               `toml:"startup_timeout_sec"`
	Approval string            `toml:"default_tools_approval_mode,omitempty"`
}

var (
	// neverUsed would reach the owner's connected accounts, outlast a work, or retry for ever.
	neverUsed = []string{
		"apps", "plugins", "tool_suggest", "skill_mcp_dependency_install", "browser_use", "computer_use",
		"goals", "memories", "daemon_auto_start", "daemon_updates", "unbounded_connection_retries",
	}
	ownTools = []string{"shell_tool", "shell_snapshot", "view_image", "image_generation", "sleep_tool"}
)

func settingsOf(launch *harness.Launch, owners Service) settings {
	engine := launch.Engine
	s := settings{
		Service: owners, Persona: engine.Persona,
		WebSearch: "disabled", // the model's service runs it, with no hook to ask or deny
		Features:  map[string]bool{"hooks": true},
		Tools:     map[string]toggle{"experimental_request_user_input": {}},
		Servers:   map[string]mcpServer{harness.ServerName: serverOf(harness.MCPServer{Command: launch.Gateway.Relay}, true)},
		// This keeps out a repository's own settings, hooks and rules, and makes "untrusted" the default policy.
		Projects: map[string]project{launch.Workdir: {Trust: "untrusted"}},
	}
	if engine.Model != "" {
		s.ModelChoice = ModelChoice{Model: engine.Model}
	}
	s.Workspace.ExcludeSlashTmp, s.Shell.KeepSecrets, s.TUI.Title = true, true, []string{"thread-id"}
	s.Skills.Listed = engine.Provisioning == harness.Full
	s.switchOff(neverUsed...)
	switch rules := policyOf(engine); {
	case engine.Provisioning != harness.Full:
		s.Approval, s.Sandbox = rules.Approval, rules.Sandbox
		s.switchOff(ownTools...)
	case engine.Permissions == harness.Sandboxed:
		s.Approval, s.Sandbox, s.WebSearch = rules.Approval, rules.Sandbox, "cached"
	default:
		// This file can't name the policy that asks, so it mustn't lift the sandbox either.
		s.switchOff("unified_exec_tty") // or an approved shell could be typed into
	}
	for name, server := range engine.MCPServers {
		s.Servers[name] = serverOf(server, engine.Permissions == harness.Sandboxed)
	}
	return s
}

func (s *settings) switchOff(features ...string) {
	for _, feature := range features {
		s.Features[feature] = false
	}
}

// serverOf requires a server, since Codex would otherwise start a turn without its tools.
func serverOf(server harness.MCPServer, unasked bool) mcpServer {
	made := mcpServer{Env: server.Env, URL: server.URL, Headers: server.Headers, Required: true, Startup: startupSeconds}
	if len(server.Command) > 0 {
		made.Command, made.Args = server.Command[0], server.Command[1:]
	}
	if unasked {
		made.Approval = "approve"
	}
	return made
}
