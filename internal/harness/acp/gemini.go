package acp

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const geminiHome = "GEMINI_CLI_HOME"

var gemini = preset{
	plan: planGemini, prepare: prepareGemini, updatesUsePerRequest: true,
	// A call's id is the tool's name, two underscores, and whatever the model calls it.
	toolName: func(id sdk.ToolCallId, _ string) string {
		if name, _, found := strings.Cut(string(id), "__"); found {
			return name
		}
		return ""
	},
}

func planGemini(engine harness.Settings) (harness.Plan, error) {
	plan := harness.Plan{
		Program: []string{"gemini"}, Locations: []string{geminiHome}, Tokens: true,
		Logins: []string{
			"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS", "GOOGLE_CLOUD_LOCATION", "GOOGLE_CLOUD_PROJECT",
			"GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_USE_GCA", "GOOGLE_GENAI_USE_VERTEXAI", "GOOGLE_VERTEX_BASE_URL",
		},
	}
	if engine.Permissions == harness.Sandboxed {
		if runtime.GOOS != "linux" {
			return harness.Plan{}, errors.New("the driver uses Gemini CLI's sandbox only on Linux")
		}
		plan.Needs = []string{"bwrap"}
	}
	return plan, nil
}

func prepareGemini(launch *harness.Launch) (*exec.Cmd, error) {
	owners, dir := cmp.Or(launch.Env[geminiHome], launch.Env["HOME"]), launch.Workdir
	if launch.Engine.Provisioning == harness.Thin { // so that it reads nothing of the workdir's
		dir = filepath.Join(launch.StateDir, "empty")
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(checkGeminiProject(dir, owners, launch.Env["HOME"]), makeGeminiHome(launch, owners)); err != nil {
		return nil, err
	}
	launch.Setenv(map[string]string{
		geminiHome: filepath.Join(launch.StateDir, "home"), "GEMINI_CLI_NO_RELAUNCH": "true", "NO_BROWSER": "true",
		"GEMINI_CLI_TRUST_WORKSPACE": "true",  // else it connects to no MCP server
		"GEMINI_SANDBOX":             "false", // a container would not reach the gateway
	})
	args := []string{"--acp", "--approval-mode=default"}
	if model := launch.Engine.Model; model != "" {
		args = append(args, "--model="+model)
	}
	launch.Engine.Model, launch.Engine.Persona, launch.Engine.MCPServers = "", "", withLiteralDollars(launch.Engine.MCPServers)
	command := launch.Command(args...)
	command.Dir = dir
	return command, nil
}

// withLiteralDollars keeps Gemini CLI from taking part of a secret for a variable's name.
func withLiteralDollars(servers map[string]harness.MCPServer) map[string]harness.MCPServer {
	escape := func(values map[string]string) map[string]string {
		values = maps.Clone(values)
		for name, value := range values {
			values[name] = strings.ReplaceAll(value, "$", `\$`)
		}
		return values
	}
	servers = maps.Clone(servers)
	for name, server := range servers {
		server.Env, server.Headers = escape(server.Env), escape(server.Headers)
		servers[name] = server
	}
	return servers
}
