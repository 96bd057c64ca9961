//go:build tools && linux

package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
)

// CodexMode is how Codex shows MCP tools to its model. The model's name decides it.
type CodexMode int

const (
	// NamespaceMode offers them as functions, to a model that Codex doesn't know.
	NamespaceMode CodexMode = iota
	// CodeMode has the default model call them from JavaScript.
	CodeMode
)

const codexSettings = `
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[otel]
metrics_exporter = "none"
[features]
plugins = false
apps = false
daemon_auto_start = false
daemon_updates = false
[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"
request_max_retries = 0
stream_max_retries = 0
`

// Codex is the Codex CLI, with a model whose script is still empty.
type Codex struct {
	*Install
	Model *scripted.Model

	mode CodexMode
}

// NewCodex sets up Codex.
func NewCodex(t testing.TB, mode CodexMode) *Codex {
	t.Helper()
	binary := fmt.Sprintf("@openai/codex-linux-%s/vendor/%s-unknown-linux-musl/bin/codex", nodeArch(), rustArch())
	c := &Codex{install(t, "codex", binary), scripted.Responses(t), mode}
	c.Env = append(c.Env, "SCRIPTED_KEY=dummy")
	settings := fmt.Sprintf(codexSettings, c.Model.URL)
	if mode == NamespaceMode {
		settings = `model = "scripted"` + settings
	}
	dir := filepath.Join(c.Home, ".codex")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "config.toml"), []byte(settings), 0o600))
	return c
}

// AddHTTP registers the gateway by its URL and a token.
func (c *Codex) AddHTTP(url, token string) {
	c.t.Helper()
	c.Env = append(c.Env, "AGENT_TOKEN="+token)
	c.mustRun("mcp", "add", Server, "--url", url, "--bearer-token-env-var", "AGENT_TOKEN")
}

// Prompt starts one headless turn, which may use the gateway's tools without
// asking. Unless a server is required, Codex gives it only a second to start.
func (c *Codex) Prompt(text string) (wait func() testkit.Output) {
	c.t.Helper()
	const server = "mcp_servers." + Server
	return c.prompt(text, "exec", "--skip-git-repo-check",
		"-c", server+".required=true", "-c", server+`.default_tools_approval_mode="approve"`)
}

// Call is the step in which the model calls one of the gateway's tools. In
// code mode it is sent back the whole tool result, as JSON.
func (c *Codex) Call(tool, arguments string) scripted.Step {
	name := strings.ReplaceAll(tool, "-", "_")
	if c.mode == NamespaceMode {
		return scripted.Do(scripted.Action{Namespace: "mcp__" + Server, Tool: name, Input: arguments})
	}
	script := fmt.Sprintf("text(await tools.mcp__%s__%s(%s))", Server, name, arguments)
	return scripted.Do(scripted.Action{Tool: "exec", Input: script, Freeform: true})
}
