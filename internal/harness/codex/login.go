package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	homeVariable      = "CODEX_HOME"
	codexKeyVariable  = "CODEX_API_KEY"
	openAIKeyVariable = "OPENAI_API_KEY"
	baseURLVariable   = "OPENAI_BASE_URL"

	loginFile       = "auth.json"
	variablesFile   = ".env"
	builtInProvider = "openai"
)

var errNoLogin = errors.New("there is no login for Codex: run `codex login` with cli_auth_credentials_store = \"file\", or put " +
	openAIKeyVariable + " in the engine's env")

// borrowLogin gives the session's home a login, and returns the service that it is for.
func borrowLogin(launch *harness.Launch) (Service, error) {
	owners, err := filepath.Abs(cmp.Or(launch.Env[homeVariable], filepath.Join(launch.Env["HOME"], ".codex")))
	if err != nil {
		return Service{}, err
	}
	service, err := readOwnersSettings(filepath.Join(owners, settingsFile))
	if err != nil {
		return service, err
	}
	// These may be an earlier turn's links, which nothing must be written through.
	for _, name := range []string{loginFile, variablesFile} {
		if err := os.RemoveAll(filepath.Join(homeOf(launch), name)); err != nil {
			return service, err
		}
	}
	if own := launch.Engine.Env; own[baseURLVariable] != "" || keyVariableIn(own) != "" {
		return service, service.useVariables(launch, own)
	}
	if launch.Found {
		service.inheritKeys(launch)
		if _, err := link(launch, owners, variablesFile); err != nil {
			return service, err
		}
	}
	// A refresh token works once, so a copy that Codex refreshed would log the owner out.
	if linked, err := link(launch, owners, loginFile); linked || err != nil || cmp.Or(service.Provider, builtInProvider) != builtInProvider {
		return service, err
	}
	return service, service.useVariables(launch, launch.Env)
}

func link(launch *harness.Launch, owners, name string) (linked bool, err error) {
	if _, err := os.Stat(filepath.Join(owners, name)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return true, os.Symlink(filepath.Join(owners, name), filepath.Join(homeOf(launch), name))
}

// useVariables takes the key and the URL in env, which app-server wouldn't by itself.
func (s *Service) useVariables(launch *harness.Launch, env map[string]string) error {
	key := keyVariableIn(env)
	if url := env[baseURLVariable]; url != "" {
		provider := map[string]any{"name": baseURLVariable, "base_url": url}
		if key != "" {
			provider["env_key"] = key
		}
		s.Provider, s.Providers = harness.ServerName, map[string]map[string]any{harness.ServerName: provider}
		return nil
	}
	if key == "" {
		return nil
	}
	login, _ := json.Marshal(map[string]string{openAIKeyVariable: env[key]}) // strings always encode
	return os.WriteFile(filepath.Join(homeOf(launch), loginFile), login, 0o600)
}

func keyVariableIn(env map[string]string) string {
	for _, name := range []string{codexKeyVariable, openAIKeyVariable} {
		if env[name] != "" {
			return name
		}
	}
	return ""
}

// inheritKeys passes on the gateway's variables that the owner's provider names.
func (s *Service) inheritKeys(launch *harness.Launch) {
	provider := s.Providers[s.Provider]
	headers, _ := provider["env_http_headers"].(map[string]any)
	for _, named := range slices.AppendSeq([]any{provider["env_key"]}, maps.Values(headers)) {
		name, _ := named.(string)
		if value, set := os.LookupEnv(name); set {
			launch.Env[name] = value
		}
	}
}
