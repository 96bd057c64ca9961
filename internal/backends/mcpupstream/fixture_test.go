package mcpupstream_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/backends/mcpupstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

const resultLimit = 1 << 20

// watched is an Upstream whose callbacks can be waited for.
type watched struct {
	*mcpupstream.Upstream
	t      *testing.T
	lists  chan []json.RawMessage
	health chan error
}

func start(t *testing.T, s mcpupstream.Settings) *watched { return startIn(t, s, t.TempDir()) }

func startIn(t *testing.T, s mcpupstream.Settings, dir string) *watched {
	require.NoError(t, s.Validate())
	w := &watched{t: t, lists: make(chan []json.RawMessage, 1000), health: make(chan error, 1000)}
	w.Upstream = mcpupstream.Start(s, mcpupstream.Options{
		Dir: dir, Version: "test", MaxResultBytes: resultLimit,
		OnTools:  func(_ context.Context, tools []json.RawMessage) error { w.lists <- tools; return nil },
		OnHealth: func(err error) { w.health <- err },
	})
	t.Cleanup(w.Close)
	return w
}

func write(tool, arguments string) mcpupstream.Request {
	return mcpupstream.Request{Tool: tool, Arguments: json.RawMessage(arguments), Write: true}
}

func (w *watched) text(tool, arguments string) string {
	w.t.Helper()
	result, err := w.Call(w.t.Context(), write(tool, arguments))
	require.NoError(w.t, err)
	return strings.Join(result.Texts(), "")
}

func (w *watched) fails(ctx context.Context, r mcpupstream.Request, code verb.Code) verb.Error {
	w.t.Helper()
	_, err := w.Call(ctx, r)
	require.Error(w.t, err)
	require.Equal(w.t, code, verb.AsError(err).Code, err.Error())
	return *verb.AsError(err)
}

func (w *watched) awaitTool(name string) {
	for tools := range w.lists {
		for _, tool := range tools {
			if gjson.GetBytes(tool, "name").Str == name {
				return
			}
		}
	}
}

func (w *watched) awaitFailure() error {
	for {
		if err := <-w.health; err != nil {
			return err
		}
	}
}

type toolFunc func(ctx context.Context, call *mcp.CallToolRequest) (string, error)

func addTool(server *mcp.Server, name string, run toolFunc) {
	server.AddTool(&mcp.Tool{Name: name, InputSchema: json.RawMessage(routedSchema)},
		func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text, err := run(ctx, call)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, err
		})
}

const routedSchema = `{"type":"object","properties":{"region":{"type":"string","x-mcp-header":"Region"}}}`

func echo(_ context.Context, call *mcp.CallToolRequest) (string, error) {
	return string(call.Params.Arguments), nil
}

// newPeer returns a server of the official SDK with 101 tools, 50 a page.
func newPeer() *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "peer"}, &mcp.ServerOptions{PageSize: 50})
	cancelled := make(chan struct{}, 10)
	tools := map[string]toolFunc{
		"echo": echo,
		"grow": func(context.Context, *mcp.CallToolRequest) (string, error) {
			addTool(server, "grown", echo)
			return "", nil
		},
		"large": func(_ context.Context, call *mcp.CallToolRequest) (string, error) {
			return strings.Repeat("x", int(gjson.GetBytes(call.Params.Arguments, "bytes").Int())), nil
		},
		"ping": func(ctx context.Context, call *mcp.CallToolRequest) (string, error) {
			return "answered", call.Session.Ping(ctx, nil)
		},
		"hang": func(ctx context.Context, call *mcp.CallToolRequest) (string, error) {
			err := call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: call.Params.GetProgressToken(), Progress: 1, Total: 2, Message: "halfway",
			})
			<-ctx.Done()
			cancelled <- struct{}{}
			return "", err
		},
		"await_cancel": func(context.Context, *mcp.CallToolRequest) (string, error) {
			<-cancelled
			return "cancelled", nil
		},
	}
	for i := 0; len(tools) < 101; i++ {
		tools[fmt.Sprint("filler", i)] = echo
	}
	for name, run := range tools {
		addTool(server, name, run)
	}
	return server
}

func peerHandler(server *mcp.Server, options *mcp.StreamableHTTPOptions) http.Handler {
	return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, options)
}

// intercept lets handle take over the messages of one method.
func intercept(next http.Handler, method string, handle func(w http.ResponseWriter, r *http.Request, message gjson.Result)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		if message := gjson.ParseBytes(body); message.Get("method").Str == method {
			handle(w, r, message)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

// answer writes a JSON-RPC response with the given "result" or "error" member.
func answer(w http.ResponseWriter, status int, request gjson.Result, member string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, request.Get("id").Raw, member)
}

func serve(t *testing.T, handler http.Handler) mcpupstream.Settings {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return mcpupstream.Settings{
		URL:     server.URL + "/mcp?key=secret-query",
		Headers: map[string]string{"Authorization": "Bearer secret-header", "Idempotency-Key": "1"},
	}
}

// childSettings run this test binary as one of the children in TestMain.
func childSettings(t *testing.T, role string) mcpupstream.Settings {
	self, err := os.Executable()
	require.NoError(t, err)
	return mcpupstream.Settings{Command: []string{self}, Env: map[string]string{roleVariable: role}}
}
