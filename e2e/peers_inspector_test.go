//go:build tools && linux

package e2e

import (
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// The inspector is the official TypeScript client, which checks results against output schemas.
func TestTheInspectorWorksThroughTheGateway(t *testing.T) {
	for _, era := range []string{"legacy", "modern"} { // with a session, and revision 2026-07-28
		t.Run(era, func(t *testing.T) {
			peerTest(t, func(t *testing.T) { inspectTheGateway(t, era) })
		})
	}
}

func inspectTheGateway(t *testing.T, era string) {
	const toolError = 5 // the inspector's exit code for isError
	g := startPeerGateway(t, "approvals: {wait: 1ms}")
	token := g.Token().Token
	inspect := func(wantExit int, args ...string) gjson.Result {
		t.Helper()
		output := runInspector(t, append([]string{g.MCPURL(), "--header", "Authorization: Bearer " + token, "--protocol-era", era}, args...)...)
		require.Equal(t, wantExit, output.ExitCode, "%s", output)
		return gjson.Get(output.Stdout, "result")
	}
	call := func(wantExit int, tool string, arguments ...string) gjson.Result {
		t.Helper()
		return inspect(wantExit, append([]string{"--method", "tools/call", "--tool-name", tool, "--tool-arg"}, arguments...)...)
	}

	requireSameToolsAsFilesystem(t, g, inspect(0, "--method", "tools/list"))

	read := call(0, "files_read_text_file", "path="+g.path(peerNote))
	require.Equal(t, peerNoteText, read.Get("structuredContent.content").String())
	require.Equal(t, "Echo: hello", call(0, "everything_echo", "message=hello").Get("content.0.text").String())
	require.Contains(t, call(toolError, "files_read_text_file", "path="+g.path("missing.txt")).Get("content.0.text").String(), "ENOENT")

	held := call(toolError, "files_write_file", "path="+g.path("new.txt"), "content=approved")
	failure := gjson.Get(held.Get("content.0.text").String(), "error")
	require.Equal(t, "approval_pending", failure.Get("code").String())
	require.NoFileExists(t, g.path("new.txt"))

	id := failure.Get("approval_id").String()
	g.MustRun("approvals", "approve", id)
	status := call(0, "approval_status", "approval_id="+id).Get("structuredContent")
	require.Equal(t, "applied", status.Get("state").String())
	require.Contains(t, status.Get("result.content.0.text").String(), "Successfully wrote")
	require.FileExists(t, g.path("new.txt"))

	require.Equal(t, []string{
		"files.read_text_file ok", "everything.echo ok", "files.read_text_file error", "files.write_file ok",
	}, g.upstreamCalls())
}

// requireSameToolsAsFilesystem compares a list with what the inspector sees with no gateway between.
func requireSameToolsAsFilesystem(t *testing.T, g peerGateway, list gjson.Result) {
	t.Helper()
	node, filesystem := nodeProgram(t, "mcp-server-filesystem")
	output := runInspector(t, node, filesystem, g.dir, "--method", "tools/list")
	direct := gjson.Get(output.Stdout, "result.tools").Array()
	require.NotEmpty(t, direct, "%s", output)
	for _, want := range direct {
		name := "files_" + want.Get("name").String()
		got := list.Get(`tools.#(name=="` + name + `")`)
		require.True(t, got.Exists(), "%s is not listed", name)
		require.JSONEq(t, want.Get("inputSchema").Raw, got.Get("inputSchema").Raw, name)
		require.JSONEq(t, want.Get("outputSchema").Raw, got.Get("outputSchema").Raw, name)
		require.Contains(t, got.Get("description").String(), want.Get("description").String(), name)
		require.Equal(t, want.Get("annotations.readOnlyHint").Bool(), got.Get("annotations.readOnlyHint").Bool(), name)
	}
}

func runInspector(t *testing.T, args ...string) testkit.Output {
	t.Helper()
	return runNodeProgram(t, "mcp-inspector", append(append([]string{"--cli"}, args...), "--format", "json")...)
}
