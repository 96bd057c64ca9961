package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/pelletier/go-toml/v2"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	homeVariable      = "CODEX_HOME"
	codexKeyVariable  = "CODEX_API_KEY"
	openAIKeyVariable = "OPENAI_API_KEY"
	baseURLVariable   = "OPENAI_BASE_URL"

	loginFile = "auth.json"
)

var errNoLogin = errors.New("there is no login for Codex: run `codex login` with cli_auth_credentials_store = \"file\", or put " +
	openAIKeyVariable + " in the engine's env")

// Service is what a session takes from the owner's config.toml: which model,
// from whom, and what may be reported. None of it grants a tool. It and
// ModelChoice are exported because the encoder skips other embedded types.
type Service struct {
	ModelChoice
	Provider       string                    `toml:"model_provider,omitempty"`
	Providers      map[string]map[string]any `toml:"model_providers,omitempty"`
	BaseURL        string                    `toml:"openai_base_url,omitempty"`
	ChatGPTURL     string                    `toml:"chatgpt_base_url,omitempty"`
	LoginMethod    string                    `toml:"forced_login_method,omitempty"`
	LoginWorkspace any                       `toml:"forced_chatgpt_workspace_id,omitempty"`
	Analytics      map[string]any            `toml:"analytics,omitempty"`
	Feedback       map[string]any            `toml:"feedback,omitempty"`
	Telemetry      map[string]any            `toml:"otel,omitempty"`
}

// ModelChoice suits one model, and so gives way as a whole to an engine's.
type ModelChoice struct {
	Model         string `toml:"model,omitempty"`
	Effort        string `toml:"model_reasoning_effort,omitempty"`
	ContextWindow int64  `toml:"model_context_window,omitempty"`
}

// borrowLogin gives the session's home a login, and returns the settings that go with it.
func borrowLogin(launch *harness.Launch) (Service, error) {
	owners, err := filepath.Abs(cmp.Or(launch.Env[homeVariable], filepath.Join(launch.Env["HOME"], ".codex")))
	if err != nil {
		return Service{}, err
	}
	settings, err := readOwnersSettings(filepath.Join(owners, settingsFile))
	if err != nil {
		return settings, err
	}
	// This may be an earlier turn's link, which a key must not be written through.
	own := filepath.Join(homeOf(launch), loginFile)
	if err := os.RemoveAll(own); err != nil {
		return settings, err
	}
	key := keyIn(launch.Engine.Env)
	if _, err := os.Stat(filepath.Join(owners, loginFile)); err == nil && key == "" {
		// A refresh token works once, so a copy that Codex refreshed would log the owner out.
		return settings, os.Symlink(filepath.Join(owners, loginFile), own)
	}
	if key = cmp.Or(key, keyIn(launch.Env)); key == "" {
		return settings, nil
	}
	settings.BaseURL = cmp.Or(launch.Env[baseURLVariable], settings.BaseURL)
	login, err := json.Marshal(map[string]string{openAIKeyVariable: key}) // app-server takes no key from its environment
	if err != nil {
		return settings, err
	}
	return settings, os.WriteFile(own, login, 0o600)
}

func keyIn(env map[string]string) string {
	return cmp.Or(env[codexKeyVariable], env[openAIKeyVariable])
}

func readOwnersSettings(path string) (settings Service, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return settings, nil
	} else if err != nil {
		return settings, err
	}
	err = toml.Unmarshal(text, &settings)
	if mistake, placed := errors.AsType[*toml.DecodeError](err); placed {
		line, _ := mistake.Position()
		return settings, fmt.Errorf("%s has a mistake in line %d", path, line) // its text may be a secret
	} else if err != nil {
		return settings, fmt.Errorf("%s: %w", path, err)
	}
	return settings, nil
}
