package mcpclient

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// Raw speaks JSON-RPC over HTTP and sends JSON text exactly as given, so a test
// can send what an encoder wouldn't. Only Send is for other goroutines than the test's.
type Raw struct {
	URL string
	// Header goes with every request, and may name a Host.
	Header http.Header

	t      testing.TB
	lastID *atomic.Int64
}

// NewRaw makes a client and sends nothing. An empty token means no Authorization.
func NewRaw(t testing.TB, url, token string) *Raw {
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}}
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	return &Raw{URL: url, Header: header, t: t, lastID: new(atomic.Int64)}
}

// Dial is NewRaw and Initialize with revision 2025-11-25.
func Dial(t testing.TB, url, token string) *Raw {
	t.Helper()
	client := NewRaw(t, url, token)
	client.Initialize("2025-11-25")
	return client
}

// For is a copy that shares the session and reports its failures to t.
func (c *Raw) For(t testing.TB) *Raw {
	return &Raw{URL: c.URL, Header: c.Header.Clone(), t: t, lastID: c.lastID}
}

// With is a copy that sends one header differently.
func (c *Raw) With(header, value string) *Raw {
	changed := c.For(c.t)
	changed.Header.Set(header, value)
	return changed
}

// Initialize does the handshake, which has to succeed, and keeps its session and revision.
func (c *Raw) Initialize(revision string) *Reply {
	c.t.Helper()
	c.Header.Del("Mcp-Session-Id")
	reply := c.Request("initialize", fmt.Sprintf(
		`{"protocolVersion":%q,"capabilities":{},"clientInfo":{"name":"testkit","version":"1"}}`, revision))
	agreed := reply.Get("result.protocolVersion").String()
	require.NotEmpty(c.t, agreed, "initialize: %s", reply)
	c.Header.Set("Mcp-Protocol-Version", agreed)
	if session := reply.Header.Get("Mcp-Session-Id"); session != "" {
		c.Header.Set("Mcp-Session-Id", session)
	}
	require.Equal(c.t, http.StatusAccepted, c.Notify("notifications/initialized", `{}`).Status)
	return reply
}

// Message is the text of a request with a new id.
func (c *Raw) Message(method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`, c.lastID.Add(1), method, params)
}

// CallMessage is the text of a tools/call request with a new id.
func (c *Raw) CallMessage(tool, arguments string) string {
	return c.Message("tools/call", fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments))
}

// Request sends a request and reads the whole reply.
func (c *Raw) Request(method, params string) *Reply {
	c.t.Helper()
	return c.Post(c.Message(method, params))
}

// Notify sends a notification.
func (c *Raw) Notify(method, params string) *Reply {
	c.t.Helper()
	return c.Post(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

// Call calls a tool.
func (c *Raw) Call(tool, arguments string) *Reply {
	c.t.Helper()
	return c.Post(c.CallMessage(tool, arguments))
}

// CallWithKey calls a tool under an operation key.
func (c *Raw) CallWithKey(tool, arguments, key string) *Reply {
	c.t.Helper()
	return c.Request("tools/call", fmt.Sprintf(
		`{"name":%q,"arguments":%s,"_meta":{"gatehouse/operation_key":%q}}`, tool, arguments, key))
}

// Tools is the first page of tools/list, by name.
func (c *Raw) Tools() map[string]gjson.Result {
	c.t.Helper()
	reply := c.Request("tools/list", `{}`)
	require.True(c.t, reply.Get("result.tools").IsArray(), "tools/list: %s", reply)
	tools := map[string]gjson.Result{}
	for _, tool := range reply.Get("result.tools").Array() {
		name := tool.Get("name").String()
		require.NotContains(c.t, tools, name, "a tool is listed twice")
		tools[name] = tool
	}
	return tools
}

// Post sends any body and reads the whole reply, whatever its status.
func (c *Raw) Post(body string) *Reply {
	c.t.Helper()
	reply, err := c.Send(testkit.Context(c.t), http.MethodPost, body)
	require.NoError(c.t, err)
	return reply
}

// Send is Post with any HTTP method. It returns a broken connection as an error.
func (c *Raw) Send(ctx context.Context, method, body string) (*Reply, error) {
	response, err := c.open(ctx, method, body)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	return readReply(c.t, response)
}

func (c *Raw) open(ctx context.Context, method, body string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, c.Header)
	request.Host = cmp.Or(c.Header.Get("Host"), request.Host)
	return newTransport().RoundTrip(request)
}
