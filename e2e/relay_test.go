package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// connectReport is the report of `connect`.
type connectReport struct {
	TokenID    string `json:"token_id"`
	MCPServers struct {
		Gatehouse struct {
			Command string
			Args    []string
		}
	}
}

// dialRelay starts the relay as a client would: from the snippet alone, with no GATEHOUSE_DATA.
func (c connectReport) dialRelay(t *testing.T, options mcpclient.SDKOptions) *mcp.ClientSession {
	t.Helper()
	cmd := exec.Command(c.MCPServers.Gatehouse.Command, c.MCPServers.Gatehouse.Args...)
	cmd.Env = []string{"HOME=" + t.TempDir()}
	return mcpclient.SDKOver(t, &mcp.CommandTransport{Command: cmd}, options)
}

func textThroughSession(t *testing.T, session *mcp.ClientSession, tool string) string {
	t.Helper()
	result, err := session.CallTool(testkit.Context(t), &mcp.CallToolParams{Name: tool})
	require.NoError(t, err)
	text := result.Content[0].(*mcp.TextContent).Text
	require.False(t, result.IsError, text)
	return text
}

func TestTheRelayOutlivesRestartsAndPortChanges(t *testing.T) {
	t.Parallel()
	tools := []upstream.Tool{progressingTool(), upstream.Write("note", upstream.Echo), upstream.Write("stuck", upstream.NewGate().Hold(upstream.Echo))}
	server := upstream.New(t, tools...)
	g, _ := startBehind(t, server, "    timeout: 1h\n")
	connection := gateway.JSON[connectReport](g, "connect", "generic")
	sessions, heard := map[string]*mcp.ClientSession{}, map[string]heardByClient{}
	for _, revision := range []string{"2025-11-25", sessionlessRevision} {
		heard[revision] = newHeardByClient()
		sessions[revision] = connection.dialRelay(t, heard[revision].options(revision))
		require.Equal(t, revision, sessions[revision].InitializeResult().ProtocolVersion)
	}
	requireBothWork := func(when string) {
		for revision, session := range sessions {
			t.Run(when+" in "+revision, func(t *testing.T) {
				before := len(server.Calls("note"))
				textThroughSession(t, session, "shop_note")
				require.Len(t, server.Calls("note"), before+1)
				heard[revision].requireProgressThenCancel(t, session, server)
				heard[revision].requireListChange(t, session, server, tools...)
			})
		}
	}
	requireBothWork("at first")

	cut := make(chan string, len(sessions))
	for _, session := range sessions {
		go func() {
			result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "shop_stuck"})
			answer, _ := json.Marshal(result) // it came as JSON
			cut <- fmt.Sprint(string(answer), err)
		}()
	}
	server.AwaitCalls("stuck", len(sessions))
	g.Restart()
	for range sessions {
		require.Contains(t, testkit.Receive(t, "the answer to a write that the crash cut short", cut), "outcome_unknown")
	}
	requireBothWork("after a restart")

	g.Kill()
	impostor := startSiteAt(t, addressOf(g), answerOK)
	testkit.Await(t, "a relay to try the old port", func() bool { return len(impostor.visitsTo("/")) > 0 })
	g.Serve()
	requireBothWork("on a new port")
	requireOnlyChallenges(t, impostor)
	require.Len(t, server.Calls("stuck"), len(sessions))
}

func TestConnectSetsUpAClient(t *testing.T) {
	t.Parallel()
	g := gateway.New(t, "")
	programs := t.TempDir()
	g.Setenv("PATH", programs) // never a client of this machine
	g.Serve()

	t.Run("without the client's command it prints a snippet that holds no token", func(t *testing.T) {
		for client, opening := range map[string]string{"generic": `"mcpServers"`, "claude": `"mcpServers"`, "codex": `[mcp_servers.gatehouse]`} {
			output := g.For(t).MustRun("connect", client)
			require.Contains(t, output.Stdout, opening)
			require.NotRegexp(t, `gth_|`+regexp.QuoteMeta(addressOf(g)), output.String())
		}
	})
	t.Run("it uses the client's own command, and fails if that does", func(t *testing.T) {
		for _, client := range []string{"claude", "codex"} {
			path := filepath.Join(programs, client)
			require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\necho \"$@\" >> \"$0.log\"\n[ -z \"$FAIL\" ]\n"), 0o700))
			relay := gateway.JSON[connectReport](g.For(t), "connect", client).MCPServers.Gatehouse
			asked, err := os.ReadFile(path + ".log")
			require.NoError(t, err)
			require.Regexp(t, `(?m)^mcp add .*gatehouse -- `+regexp.QuoteMeta(relay.Command+" "+strings.Join(relay.Args, " "))+`$`, string(asked))
			requireExitSaying(t, runWithEnv(t, g, []string{"FAIL=1"}, "connect", client), 1, "mcp add")
		}
	})
	t.Run("the client gets the profile, and a token that renews with use", func(t *testing.T) {
		connection := gateway.JSON[connectReport](g.For(t), "connect", "generic", "--profile", "readonly", "--ttl", "3m")
		first := tokenRowOf(t, g, connection.TokenID).ExpiresAt
		session := connection.dialRelay(t, mcpclient.SDKOptions{})
		require.Contains(t, toolsOfSession(t, session), "http_get")
		require.NotContains(t, toolsOfSession(t, session), "http_send")
		testkit.Await(t, "a later expiry", func() bool {
			textThroughSession(t, session, "capabilities")
			return tokenRowOf(t, g, connection.TokenID).ExpiresAt.After(first)
		})

		g.For(t).MustRun("token", "revoke", connection.TokenID)
		result, err := session.CallTool(testkit.Context(t), &mcp.CallToolParams{Name: "capabilities"})
		require.NoError(t, err)
		require.True(t, result.IsError)
		require.Contains(t, jsonTextOf(t, result.Content), "gatehouse connect")
	})
	t.Run("connecting again revokes the token that it replaces", func(t *testing.T) {
		old := gateway.JSON[connectReport](g.For(t), "connect", "generic")
		textThroughSession(t, gateway.JSON[connectReport](g.For(t), "connect", "generic").dialRelay(t, mcpclient.SDKOptions{}), "capabilities")
		require.Equal(t, "revoked", tokenRowOf(t, g, old.TokenID).State)
	})
	t.Run("the relay also takes --url and GATEHOUSE_TOKEN", func(t *testing.T) {
		token := g.For(t).Token()
		cmd := g.Command("mcp", "--url", g.URL)
		cmd.Env = []string{"HOME=" + t.TempDir(), "GATEHOUSE_TOKEN=" + token.Token}
		session := mcpclient.SDKOver(t, &mcp.CommandTransport{Command: cmd}, mcpclient.SDKOptions{})
		require.Equal(t, token.Thread, gjson.Get(textThroughSession(t, session, "capabilities"), "thread").String())
	})
}
