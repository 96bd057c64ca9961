//go:build tools && linux

package harness

import (
	"testing"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
)

// Claude is Claude Code, with a model whose script is still empty.
type Claude struct {
	*Install
	Model *scripted.Model
}

// NewClaude sets up Claude Code to send its model all MCP tools up front.
func NewClaude(t testing.TB) *Claude {
	t.Helper()
	c := &Claude{install(t, "claude", "@anthropic-ai/claude-code-linux-"+nodeArch()+"/claude"), scripted.Anthropic(t)}
	c.Env = append(c.Env,
		"ANTHROPIC_BASE_URL="+c.Model.URL, "ANTHROPIC_API_KEY=dummy", "ENABLE_TOOL_SEARCH=false",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1", "DISABLE_ERROR_REPORTING=1")
	return c
}

// AddHTTP registers the gateway by its URL and a token.
func (c *Claude) AddHTTP(url, token string) {
	c.t.Helper()
	c.mustRun("mcp", "add", "--transport", "http", Server, url, "--header", "Authorization: Bearer "+token)
}

// Prompt starts one headless turn, which may use the gateway's tools without asking.
func (c *Claude) Prompt(text string) (wait func() testkit.Output) {
	c.t.Helper()
	return c.prompt(text, "--print", "--allowedTools", "mcp__"+Server)
}

// Call is the step in which the model calls one of the gateway's tools.
func (c *Claude) Call(tool, arguments string) scripted.Step {
	return scripted.Call("mcp__"+Server+"__"+tool, arguments)
}
