package upstream_test

import (
	"net/http"
	"os/exec"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

func TestTheOfficialClientPagesThroughTheTools(t *testing.T) {
	server := upstream.New(t, upstream.Read("a", upstream.Echo), upstream.Write("b", upstream.Echo), upstream.Destructive("c", upstream.Echo))
	server.SetPageSize(2)
	var names []string
	for tool, err := range mcpclient.SDK(t, server.URL, "secret", mcpclient.SDKOptions{}).Tools(t.Context(), nil) {
		require.NoError(t, err)
		names = append(names, tool.Name)
	}
	require.Equal(t, []string{"a", "b", "c"}, names)
	pages := server.Requests("tools/list")
	require.Len(t, pages, 2)
	require.Equal(t, "Bearer secret", pages[0].Header.Get("Authorization"))
}

func TestArgumentsKeepTheirBytes(t *testing.T) {
	const arguments = `{"id": 9007199254740993, "id": 1.0}`
	server := upstream.New(t, upstream.Read("echo", upstream.Echo))
	reply := mcpclient.Dial(t, server.URL, "").Call("echo", arguments)
	require.Equal(t, arguments, string(reply.OK().StructuredContent))
	require.Equal(t, arguments, server.Calls("echo")[0].Arguments)
}

func TestAHeldCallStreamsItsProgressAndAnswersOnRelease(t *testing.T) {
	gate := upstream.NewGate()
	server := upstream.New(t, upstream.Write("slow", gate.Hold(func(call *upstream.Request) upstream.Reply {
		call.Progress(1, 2)
		return upstream.Text("done")
	})))
	client := mcpclient.Dial(t, server.URL, "")
	pending := client.StartPost(client.Message("tools/call", `{"name":"slow","_meta":{"progressToken":7}}`))
	server.AwaitCalls("slow", 1)
	gate.Release()
	reply := pending.Wait()
	require.Equal(t, "done", reply.Text())
	require.Len(t, reply.Notifications, 1)
	require.Equal(t, "7", reply.Notifications[0].Get("params.progressToken").Raw)
}

func TestADroppedCallIsInTheLedger(t *testing.T) {
	server := upstream.New(t, upstream.Write("lost", upstream.Drop))
	_, err := mcpclient.Dial(t, server.URL, "").StartCall("lost", `{}`).Outcome()
	require.Error(t, err)
	require.Len(t, server.Calls("lost"), 1)
}

func TestListChangesAreAnnouncedAndARestartForgetsTheSession(t *testing.T) {
	server := upstream.New(t)
	client := mcpclient.Dial(t, server.URL, "")
	server.SetTools(upstream.Read("new", upstream.Echo))
	require.Equal(t, "notifications/tools/list_changed", testkit.Receive(t, "a notification", client.Listen()).Get("method").String())
	require.Contains(t, client.Tools(), "new")

	server.Restart()
	require.Equal(t, http.StatusNotFound, client.Call("new", `{}`).Status)
}

func TestEachStdioProcessHasItsOwnState(t *testing.T) {
	server := upstream.New(t, upstream.Write("count", upstream.Count))
	connect := func() *mcp.ClientSession {
		command := server.Command()
		return mcpclient.SDKOver(t, &mcp.CommandTransport{Command: exec.Command(command[0], command[1:]...)}, mcpclient.SDKOptions{})
	}
	count := func(session *mcp.ClientSession) string {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: "count"})
		require.NoError(t, err)
		return result.Content[0].(*mcp.TextContent).Text
	}
	first, second := connect(), connect()
	require.Equal(t, []string{"1", "2", "1"}, []string{count(first), count(first), count(second)})

	require.NoError(t, first.Close())
	testkit.Await(t, "the first process to end", func() bool { return len(server.Sessions()) == 1 })
}
