// Package client reaches a running server: by URL, or through its data
// directory, where the server must prove itself before it gets a credential.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/datadir"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// Client is a way to one server.
type Client struct {
	URL  string
	HTTP *http.Client
	// Token is the credential. Workspace may be empty, for the token's own.
	Token, Workspace string
}

// At returns a client for the server at a URL that a person has vouched for.
func At(serverURL, token string) (*Client, error) {
	parsed, err := url.Parse(serverURL)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a URL such as http://127.0.0.1:8420", serverURL)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = idleConnections
	base := strings.TrimSuffix(strings.TrimSuffix(serverURL, "/"), "/mcp")
	return &Client{URL: base, Token: token, HTTP: withoutRedirects(transport)}, nil
}

const idleConnections = 32

func withoutRedirects(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Get reads from the admin API. Empty values in query are left out.
func Get[Out any](ctx context.Context, c *Client, path string, query map[string]string) (Out, error) {
	return do[Out](ctx, c, http.MethodGet, path, query, nil)
}

// Post sends input, which may be nil, to the admin API.
func Post[Out any](ctx context.Context, c *Client, path string, input any) (Out, error) {
	return do[Out](ctx, c, http.MethodPost, path, nil, input)
}

// Open reads an answer as a stream, which the caller closes.
func Open(ctx context.Context, c *Client, path string, query map[string]string) (io.ReadCloser, error) {
	return c.send(ctx, http.MethodGet, path, query, nil)
}

func do[Out any](ctx context.Context, c *Client, method, path string, query map[string]string, input any) (output Out, err error) {
	var body []byte
	if input != nil {
		if body, err = verb.Encode(input); err != nil {
			return output, err
		}
	}
	answer, err := c.send(ctx, method, path, query, body)
	if err != nil {
		return output, err
	}
	defer func() { _ = answer.Close() }()
	if err := json.NewDecoder(answer).Decode(&output); err != nil {
		return output, fmt.Errorf("reading the answer of %s: %w", c.URL, err)
	}
	return output, nil
}

// send returns the server's refusal as a *verb.Error.
func (c *Client) send(ctx context.Context, method, path string, query map[string]string, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.URL+api.Prefix+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	values := request.URL.Query()
	for name, value := range query {
		if value != "" {
			values.Set(name, value)
		}
	}
	if c.Workspace != "" {
		values.Set("workspace", c.Workspace)
	}
	request.URL.RawQuery = values.Encode()
	request.Header = http.Header{"Authorization": {"Bearer " + c.Token}, "Content-Type": {"application/json"}, api.ViaHeader: {"cli"}}

	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, c.Explain(err)
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	var failure verb.Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure) != nil || failure.Error == nil {
		return nil, fmt.Errorf("%s answered %s, which is not an answer of Gatehouse's admin API", c.URL, response.Status)
	}
	return nil, failure.Error
}

// Explain words a failure of c.HTTP for a person.
func (c *Client) Explain(err error) error {
	if absent, ok := errors.AsType[*AbsentError](err); ok {
		return absent
	}
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	return fmt.Errorf("no answer from %s: %w", c.URL, err)
}

// AbsentError says that a data directory's own server isn't there. No
// credential was sent.
type AbsentError struct {
	Dir    datadir.Dir
	Reason string
}

func (e *AbsentError) Error() string {
	return fmt.Sprintf("Gatehouse is not running on %s (%s); start it with `gatehouse serve`", e.Dir, e.Reason)
}
