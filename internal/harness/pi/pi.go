// Package pi is the driver for the pi coding agent, in its RPC mode. pi has no
// MCP client and asks nobody before it uses a tool, so an extension adds both.
package pi

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// Driver implements harness.Driver.
type Driver struct{}

// logins are the variables in which pi looks for a provider's key. It would
// also take GH_TOKEN, GITHUB_TOKEN, HF_TOKEN and AWS's keys, which open more than a model.
var logins = []string{
	"AI_GATEWAY_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "AWS_REGION",
	"AZURE_OPENAI_API_KEY", "AZURE_OPENAI_API_VERSION", "AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_DEPLOYMENT_NAME_MAP", "AZURE_OPENAI_RESOURCE_NAME",
	"CEREBRAS_API_KEY", "CLOUDFLARE_ACCOUNT_ID", "CLOUDFLARE_API_KEY", "CLOUDFLARE_GATEWAY_ID", "COPILOT_GITHUB_TOKEN",
	"DEEPSEEK_API_KEY", "FIREWORKS_API_KEY", "GEMINI_API_KEY", "GOOGLE_CLOUD_API_KEY", "GOOGLE_CLOUD_LOCATION", "GOOGLE_CLOUD_PROJECT",
	"GROQ_API_KEY", "KIMI_API_KEY", "MINIMAX_API_KEY", "MINIMAX_CN_API_KEY", "MISTRAL_API_KEY", "MOONSHOT_API_KEY",
	"OPENAI_API_KEY", "OPENCODE_API_KEY", "OPENROUTER_API_KEY", "XAI_API_KEY", "XIAOMI_API_KEY", "ZAI_API_KEY",
}

// Validate implements harness.Driver.
func (Driver) Validate(harness.Settings) error { return nil }

// Plan implements harness.Driver.
func (Driver) Plan(engine harness.Settings) (harness.Plan, error) {
	if engine.Permissions == harness.Sandboxed {
		return harness.Plan{}, errors.New("pi has no sandbox, so it can't be sandboxed")
	}
	return harness.Plan{Program: []string{"pi"}, Locations: []string{homeVariable}, Logins: logins, Tokens: true, Cost: true}, nil
}

// Run implements harness.Driver.
func (Driver) Run(ctx context.Context, turn *harness.Turn) (string, error) {
	// A conversation is bound to the directory that it began in, which depends on the provisioning.
	conversation := string(turn.Engine.Provisioning) + ".jsonl"
	file := filepath.Join(turn.StateDir, conversation)
	info, err := os.Stat(file)
	remembers := err == nil && info.Size() > 0 && turn.Conversation == conversation
	if !remembers {
		if err := os.RemoveAll(file); err != nil {
			return "", err
		}
	}
	command, err := prepare(&turn.Launch, file)
	if err != nil {
		return "", err
	}
	peer, err := turn.Converse(ctx, command)
	if err != nil {
		return "", err
	}
	defer peer.Close()
	return (&exchange{turn: turn, peer: peer, conversation: conversation, uses: map[string]string{}}).run(ctx, turn.Prompt(remembers))
}
