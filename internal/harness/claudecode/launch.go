package claudecode

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// configDir is the session's CLAUDE_CONFIG_DIR, below StateDir.
const configDir = "claude"

var switches = map[string]string{
	// The installation is its owner's.
	"DISABLE_AUTOUPDATER": "1",
	"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
	// A turn's last message is its answer only if nothing of it runs on.
	"CLAUDE_CODE_DISABLE_BACKGROUND_TASKS": "1",
	"CLAUDE_CODE_DISABLE_CRON":             "1",
	"CLAUDE_CODE_DISABLE_AGENT_VIEW":       "1",

	"CLAUDE_CODE_DISABLE_AUTO_MEMORY":     "1",
	"CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY": "1",
	// The gateway's calls are silent while they wait for a person or a work.
	"CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": "0",
	dollarVariable:                      "$",
}

// setup is what differs between a headless turn and a window.
type setup struct {
	settings settings
	relay    []string
	// briefing goes into the system prompt, before the persona.
	briefing string
}

// prepare writes an attempt's files and completes its environment. It returns
// the harness's arguments, and whether they resume the conversation.
func (s setup) prepare(launch *harness.Launch) (args []string, resumes bool, err error) {
	login, err := ownersLogin(launch)
	if err != nil {
		return nil, false, err
	}
	s.settings.loginHelpers = login.helpers
	launch.Setenv(login.env)
	launch.Setenv(switches)
	launch.Env[configVariable] = filepath.Join(launch.StateDir, configDir)

	_, stateErr := writeJSON(launch, filepath.Join(configDir, ".claude.json"), newState(launch, login.account))
	settingsFile, settingsErr := writeJSON(launch, "settings.json", s.settings)
	serversFile, serversErr := writeJSON(launch, "mcp.json", newServers(s.relay, launch.Engine.MCPServers))
	args = []string{"--setting-sources", "", "--settings", settingsFile, "--strict-mcp-config", "--mcp-config", serversFile}
	args = append(args, provision(launch)...)

	var personaErr error
	if persona := strings.TrimSpace(s.briefing + "\n\n" + launch.Engine.Persona); persona != "" {
		var personaFile string
		personaFile, personaErr = launch.WriteFile("persona.md", []byte(persona))
		args = append(args, "--append-system-prompt-file", personaFile)
	}
	if model := launch.Engine.Model; model != "" {
		args = append(args, "--model="+model)
	}
	if resumes = resumable(launch); resumes {
		args = append(args, "--resume="+launch.Conversation)
	}
	return args, resumes, errors.Join(stateErr, settingsErr, serversErr, personaErr)
}

// provision returns the arguments that decide the harness's own tools.
func provision(launch *harness.Launch) []string {
	if launch.Engine.Provisioning != harness.Full {
		// Its logs then go with the session. A full engine's shell needs the usual caches.
		launch.Env["XDG_CACHE_HOME"] = inState(launch, "cache")
		return []string{"--tools", "", "--permission-mode", "manual"}
	}
	// As an added directory the workdir gives its CLAUDE.md, and not its
	// settings, which could allow tools and run hooks.
	launch.Env["CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD"] = "1"
	mode := "manual"
	if sandboxed(launch.Engine) {
		mode = "acceptEdits"
	}
	return []string{"--add-dir", launch.Workdir, "--permission-mode", mode}
}

func writeJSON(launch *harness.Launch, name string, content any) (path string, err error) {
	encoded, err := json.Marshal(content)
	if err != nil {
		return "", err
	}
	return launch.WriteFile(name, encoded)
}
