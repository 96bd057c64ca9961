// Package mcpclient has two MCP clients for tests: the official Go SDK's, to
// show that a real client works, and Raw, to see and choose the exact bytes.
package mcpclient

import (
	"net/http"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// SDKOptions adjusts the SDK's client. The zero value asks for its newest revision.
type SDKOptions struct {
	Revision string
	Client   *mcp.ClientOptions
}

// SDK connects the official client over streamable HTTP, until the test ends.
func SDK(t testing.TB, url, token string, options SDKOptions) *mcp.ClientSession {
	t.Helper()
	client := &http.Client{Transport: bearer{token, newTransport()}}
	return SDKOver(t, &mcp.StreamableClientTransport{Endpoint: url, HTTPClient: client}, options)
}

// SDKOver is SDK on any transport, such as a command's stdio.
func SDKOver(t testing.TB, transport mcp.Transport, options SDKOptions) *mcp.ClientSession {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "testkit", Version: "1"}, options.Client)
	session, err := client.Connect(testkit.Context(t), transport, &mcp.ClientSessionOptions{ProtocolVersion: options.Revision})
	require.NoError(t, err)
	t.Cleanup(func() { _ = session.Close() }) // the test may have killed the server
	return session
}

type bearer struct {
	token string
	next  http.RoundTripper
}

func (b bearer) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Authorization", "Bearer "+b.token)
	return b.next.RoundTrip(request)
}

// newTransport opens a connection for each request, so that none is stale
// after a restart and none is left open in the server. It uses no proxy.
func newTransport() *http.Transport {
	return &http.Transport{DisableKeepAlives: true, ExpectContinueTimeout: testkit.Patience}
}
