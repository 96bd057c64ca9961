package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// geminiPreferences are all that is taken from the owner's settings.
type geminiPreferences struct {
	Security struct {
		Auth geminiAuth `json:"auth"`
	} `json:"security"`
	Model struct {
		Name string `json:"name,omitempty"`
	} `json:"model"`
	Privacy json.RawMessage `json:"privacy,omitempty"`
}

type geminiAuth struct {
	SelectedType string `json:"selectedType,omitempty"`
}

// geminiSettings hides the preferences' Security behind a fuller one.
type geminiSettings struct {
	geminiPreferences
	Security struct {
		Auth           geminiAuth `json:"auth"`
		ToolSandboxing bool       `json:"toolSandboxing"`
	} `json:"security"`
	Tools struct {
		// Core lists the only tools of its own that it has, unless it is nil.
		Core []string `json:"core,omitzero"`
	} `json:"tools"`
	Advanced struct {
		IgnoreLocalEnv bool `json:"ignoreLocalEnv"`
	} `json:"advanced"`
}

// makeGeminiHome gives Gemini CLI a home of its own, with its owner's login and none of the owner's tools, hooks or policies.
func makeGeminiHome(launch *harness.Launch, owners string) error {
	var settings geminiSettings
	if err := readGeminiSettings(filepath.Join(owners, ".gemini", "settings.json"), &settings.geminiPreferences); err != nil {
		return err
	}
	settings.Security.Auth.SelectedType = geminiLogin(launch, settings.geminiPreferences.Security.Auth.SelectedType)
	settings.Advanced.IgnoreLocalEnv = true
	policy := geminiPolicy + geminiServerPolicy(harness.ServerName)
	switch engine := launch.Engine; {
	case engine.Provisioning == harness.Thin:
		settings.Tools.Core = []string{}
		policy += geminiThinPolicy
	case engine.Permissions == harness.Sandboxed:
		settings.Security.ToolSandboxing = true
		policy += geminiSandboxedPolicy
		for name := range engine.MCPServers {
			policy += geminiServerPolicy(name)
		}
	default:
		policy += geminiAskPolicy
	}
	encoded, _ := json.Marshal(settings) // Privacy was JSON before
	for name, content := range map[string]string{"settings.json": string(encoded), "policies/gatehouse.toml": policy, "GEMINI.md": launch.Engine.Persona} {
		if _, err := launch.WriteFile(filepath.Join("home", ".gemini", name), []byte(content)); err != nil {
			return err
		}
	}
	return launch.Borrow("home", owners, ".env", ".gemini/.env", ".gemini/oauth_creds.json", ".gemini/gemini-credentials.json")
}

// geminiLogin names the kind of login, without which Gemini CLI loads no conversation.
// What the engine's own variables ask for comes before the owner's choice.
func geminiLogin(launch *harness.Launch, owners string) string {
	askedBy := func(env map[string]string) string {
		switch {
		case env["GOOGLE_GENAI_USE_GCA"] == "true":
			return "oauth-personal"
		case env["GOOGLE_GENAI_USE_VERTEXAI"] == "true":
			return "vertex-ai"
		case env["GEMINI_API_KEY"] != "":
			return "gemini-api-key"
		}
		return ""
	}
	return cmp.Or(askedBy(launch.Engine.Env), owners, askedBy(launch.Env), "gemini-api-key")
}
