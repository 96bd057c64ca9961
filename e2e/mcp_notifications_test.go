package e2e

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// heardByClient collects the notifications that the official client gets.
type heardByClient struct {
	listChanged chan struct{}
	progress    chan *mcp.ProgressNotificationParams
}

func newHeardByClient() heardByClient {
	return heardByClient{make(chan struct{}, 1), make(chan *mcp.ProgressNotificationParams, 16)}
}

func (h heardByClient) options(revision string) mcpclient.SDKOptions {
	return mcpclient.SDKOptions{Revision: revision, Client: &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			select {
			case h.listChanged <- struct{}{}:
			default:
			}
		},
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			h.progress <- request.Params
		},
	}}
}

// requireListChange gives the upstream "shop" one new tool after another, until
// the client hears of one: it opens its stream at a moment of its own.
func (h heardByClient) requireListChange(t *testing.T, session *mcp.ClientSession, server *upstream.Server, keep ...upstream.Tool) {
	t.Helper()
	before := toolsOfSession(t, session)
	select {
	case <-h.listChanged:
	default:
	}
	testkit.Await(t, "tools/list_changed", func() bool {
		server.SetTools(append(keep, upstream.Read(fmt.Sprint("new", time.Now().UnixNano()), upstream.Echo))...)
		return len(h.listChanged) > 0
	})
	testkit.Await(t, "a new tool", func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(toolsOfSession(t, session))), func(name string) bool { return before[name] == nil })
	})
}

// requireProgressThenCancel calls shop_work, a progressingTool, and cancels it once it has reported.
func (h heardByClient) requireProgressThenCancel(t *testing.T, session *mcp.ClientSession, server *upstream.Server) {
	t.Helper()
	ctx, cancel := context.WithCancel(testkit.Context(t))
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := session.CallTool(ctx, &mcp.CallToolParams{Name: "shop_work", Meta: mcp.Meta{"progressToken": "mine"}})
		ended <- err
	}()
	progress := testkit.Receive(t, "progress", h.progress)
	require.Equal(t, "mine", progress.ProgressToken)
	require.Equal(t, []float64{1, 2}, []float64{progress.Progress, progress.Total})

	cancel()
	require.ErrorIs(t, testkit.Receive(t, "the call to end", ended), context.Canceled)
	awaitCancelledUpstream(t, server, lastCallOf(t, server, "work"))
}

// progressingTool is the read "work", which reports progress and never answers.
func progressingTool() upstream.Tool {
	return upstream.Read("work", func(call *upstream.Request) upstream.Reply {
		call.Progress(1, 2)
		return upstream.NewGate().Hold(upstream.Echo)(call)
	})
}

func awaitCancelledUpstream(t *testing.T, server *upstream.Server, call *upstream.Request) {
	t.Helper()
	testkit.Await(t, "the upstream to hear of the cancellation", func() bool {
		return slices.ContainsFunc(server.Requests("notifications/cancelled"), func(notice *upstream.Request) bool {
			return notice.Get("params.requestId").Raw == call.Get("id").Raw
		})
	})
}

func TestNotificationsTravelInEachRevision(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, progressingTool())
	g, _ := startBehind(t, server, "    timeout: 1h\n")
	token := g.Token().Token

	for _, revision := range servedRevisions {
		t.Run(revision, func(t *testing.T) {
			heard := newHeardByClient()
			session := mcpclient.SDK(t, g.MCPURL(), token, heard.options(revision))
			heard.requireProgressThenCancel(t, session, server)
			heard.requireListChange(t, session, server, progressingTool())
		})
	}
}

func TestCallsThatShareAnIDStayApart(t *testing.T) {
	t.Parallel()
	gate := upstream.NewGate()
	reporting := gate.Hold(func(call *upstream.Request) upstream.Reply {
		call.Progress(int(call.Get("params.arguments.n").Int()), 9)
		return upstream.Echo(call)
	})
	server := upstream.New(t, upstream.Read("work", reporting), upstream.Write("write", upstream.NewGate().Hold(upstream.Echo)))
	g, first := startBehind(t, server, "    timeout: 1h\n")
	second, third := g.Client(), g.Client()
	start := func(client *mcpclient.Raw, n int) *mcpclient.Pending {
		const form = `{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"shop_work","arguments":{"n":%d},"_meta":{"progressToken":1}}}`
		pending := client.StartPost(fmt.Sprintf(form, n))
		server.AwaitCalls("work", n)
		return pending
	}
	calls := []*mcpclient.Pending{start(first, 1), start(second, 2)}
	start(third, 3)

	// The third token cancels its own call, and tries the first one's with that one's session.
	third.With("Mcp-Session-Id", first.Header.Get("Mcp-Session-Id")).Notify("notifications/cancelled", `{"requestId":7}`)
	third.Notify("notifications/cancelled", `{"requestId":7}`)
	awaitCancelledUpstream(t, server, server.Calls("work")[2])
	gate.Release()
	for i, call := range calls {
		reply := call.Wait()
		require.JSONEq(t, fmt.Sprintf(`{"n":%d}`, i+1), reply.Text())
		require.Len(t, reply.Notifications, 1)
		require.JSONEq(t, fmt.Sprintf(`{"progressToken":1,"progress":%d,"total":9}`, i+1), reply.Notifications[0].Get("params").Raw)
	}

	t.Run("a write that is cancelled after dispatch is unknown", func(t *testing.T) {
		client := first.For(t)
		write := client.StartCall("shop_write", `{}`)
		server.AwaitCalls("write", 1)
		client.Notify("notifications/cancelled", `{"requestId":`+write.ID+`}`)
		testkit.Await(t, "its audit entry", func() bool { return g.For(t).Audit("--verb", "shop.write")[0].Outcome == "unknown" })
	})
}
