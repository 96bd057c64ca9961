package acp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gatehouse/gatehouse/internal/child"
	"github.com/gatehouse/gatehouse/internal/harness"
)

// withGateway returns an engine's own servers and the gateway. That is on stdio, which every agent must take.
func withGateway(launch *harness.Launch) map[string]harness.MCPServer {
	servers := map[string]harness.MCPServer{harness.ServerName: {Command: launch.Gateway.Relay}}
	maps.Copy(servers, launch.Engine.MCPServers)
	return servers
}

func mcpServers(launch *harness.Launch, takesHTTP bool) (list []sdk.McpServer, err error) {
	for name, server := range withGateway(launch) {
		if server.URL != "" {
			if !takesHTTP {
				return nil, fmt.Errorf("the agent takes no MCP server by URL, and the engine's server %s has one", name)
			}
			remote := &sdk.McpServerHttpInline{Type: "http", Name: name, Url: server.URL, Headers: []sdk.HttpHeader{}}
			for name, value := range server.Headers {
				remote.Headers = append(remote.Headers, sdk.HttpHeader{Name: name, Value: value})
			}
			list = append(list, sdk.McpServer{Http: remote})
			continue
		}
		local := &sdk.McpServerStdio{Name: name, Args: slices.Clone(server.Command[1:]), Env: []sdk.EnvVariable{}}
		if local.Command, err = child.FindProgram(server.Command[0], launch.Workdir, launch.Env["PATH"]); err != nil {
			return nil, fmt.Errorf("the engine's MCP server %s: %w", name, err)
		}
		for name, value := range server.Env {
			local.Env = append(local.Env, sdk.EnvVariable{Name: name, Value: value})
		}
		list = append(list, sdk.McpServer{Stdio: local})
	}
	return list, nil
}

// ofGateway knows the gateway's tools by the two forms that agents give an MCP tool's name.
func ofGateway(tool string) bool {
	return strings.HasPrefix(tool, "mcp__"+harness.ServerName+"__") || strings.HasPrefix(tool, "mcp_"+harness.ServerName+"_")
}

// passesForGateway reports whether ofGateway could take a server's tools for the gateway's.
// Some agents write a hyphen as an underscore, and Gemini CLI adds no mcp_ to a name that has one.
func passesForGateway(server string) bool {
	prefix := strings.ReplaceAll(server, "-", "_") + "_"
	return prefix == "mcp_" || ofGateway(prefix) || ofGateway("mcp_"+prefix)
}
