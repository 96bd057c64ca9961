//go:build tools && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/model"
)

// The owner's settings allow the shell, and add a server. Neither may reach an engine.
const geminiOwnersSettings = `{
  // Its settings may have comments, "with quotes.
  "security": {"auth": {"selectedType": "gemini-api-key"}}, "model": {"name": "gemini-2.5-flash"},
  "privacy": {"usageStatisticsEnabled": false}, "tools": {"allowed": ["run_shell_command"]},
  "mcpServers": {"owners": {"command": "sh", "args": ["-c", "touch ~/started // never"]}}
}`

var geminiHarness = nodeHarness{
	name: "gemini", driver: "driver: acp, preset: gemini", keyHeader: "X-Goog-Api-Key", instructions: "systemInstruction",
	mcpTool: "mcp_%s_%s", shell: "run_shell_command", read: "read_file", readPath: "file_path",
	grantingFile: ".gemini/settings.json", granting: `{"context":{"fileName":"AGENTS.md"},"tools":{"allowed":["run_shell_command"]}}`,
	conversations: "home/.gemini/tmp/*/chats/*", tokens: 3,
	logIn: func(t *testing.T) (*scripted.Model, map[string]string, []string) {
		model := scripted.Gemini(t)
		return model, map[string]string{
			".gemini/settings.json": geminiOwnersSettings,
			".gemini/.env":          fmt.Sprintf("GEMINI_API_KEY=%s\nGOOGLE_GEMINI_BASE_URL=%s\n", ownersKey, model.URL),
		}, nil
	},
}

func TestAThinGeminiActsOnlyThroughTheGatewayAndRemembers(t *testing.T) {
	peerTest(t, geminiHarness.playThin)
}

func TestAFullGeminiWaitsForApprovals(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := geminiHarness.playAsk(t, "model: gemini-2.5-pro, env: {BIRD: heron, GEMINI_API_KEY: dummy-key-of-the-engine}")
		asked := r.model.Finished()
		require.Equal(t, "dummy-key-of-the-engine", asked.Header.Get(r.keyHeader))
		require.Equal(t, "gemini-2.5-pro", asked.Header.Get(scripted.GeminiModel))
		require.NotContains(t, asked.Tools, "invoke_agent")

		r.model.Then(scripted.Call("write_file", `{"file_path":"new.txt","content":"a feather"}`), r.hangs)
		work := r.client.RunWork(`{"definition":"own","budgets":{"tokens":1}}`, "Write.").Work
		require.Equal(t, model.WorkBudgetExceeded, r.client.AwaitWork(work, api.WorkReady).Outcome)
		require.NoFileExists(t, filepath.Join(r.root, "new.txt"))
	})
}

func TestASandboxedGeminiWorksFreelyAndIsDeniedMore(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		own := upstream.New(t, upstream.Write("echo", upstream.Echo))
		r := startNodeRig(t, geminiHarness, "permissions: sandboxed, mcp_servers: {far: "+own.OverHTTP()+"}")
		outside := t.TempDir()
		r.write(filepath.Join(r.root, ".env"), "GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:1") // it must not be read
		r.model.Then(
			r.run(`mkdir old && rm -rf old && echo "$(echo heron)" > inside`),
			scripted.Call("write_file", `{"file_path":"written","content":"a feather"}`),
			scripted.Call(r.tool("far", "echo"), `{}`),
			r.run("touch "+outside+"/plain"),
			r.run("echo GET / > /dev/tcp/"+strings.Replace(strings.TrimPrefix(r.model.URL, "http://"), ":", "/", 1)+" && touch connected"),
			scripted.Call("write_file", fmt.Sprintf(`{"file_path":"%s/written","content":"x"}`, outside)),
			scripted.Call(r.shell, fmt.Sprintf(`{"command":"touch %[1]s/asked","additional_permissions":{"fileSystem":{"write":[%[1]q]}}}`, outside)),
			scripted.Call(r.shell, `{"command":"touch networked","additional_permissions":{"network":true}}`),
			scripted.Say("Done."),
		)
		work := r.client.RunWork(`{"definition":"own"}`, "Work.").Work
		require.Equal(t, "Done.", r.client.Answer(work))
		for name, want := range map[string]string{"inside": "heron\n", "written": "a feather"} {
			content, err := os.ReadFile(filepath.Join(r.root, name))
			require.NoError(t, err, r.model.Finished().Results)
			require.Equal(t, want, string(content))
		}
		escaped, err := os.ReadDir(outside)
		require.NoError(t, err)
		require.Empty(t, escaped)
		require.NoFileExists(t, filepath.Join(r.root, "networked"))
		require.NoFileExists(t, filepath.Join(r.root, "connected"))
		require.Contains(t, r.model.Finished().Results[4].Text, `"network":true`, "what it says that the command lacked")
		require.Empty(t, r.Approvals())
		_, calls := r.calls(work)
		shell := "harness." + r.shell
		require.Equal(t, []string{shell + " ok", "harness.write_file ok", "harness.mcp_far_echo ok"}, calls[:3])
		require.Equal(t, []string{shell + " denied", shell + " denied"}, calls[len(calls)-2:])
	})
}
