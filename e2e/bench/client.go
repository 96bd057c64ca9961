package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"
)

const revision = "2025-11-25"

// target is a tool that echoes, and the way to it.
type target struct {
	url, token, tool string
}

// session is an MCP client with one connection, for one goroutine. It uses no
// MCP library, so that it takes little of the processors that it shares with the servers.
type session struct {
	target
	transport *http.Transport
	header    http.Header
	lastID    int
}

func openSession(ctx context.Context, to target) (*session, error) {
	s := &session{target: to, transport: &http.Transport{DisableCompression: true}, header: http.Header{
		"Content-Type": {"application/json"},
		"Accept":       {"application/json, text/event-stream"},
	}}
	if to.token != "" {
		s.header.Set("Authorization", "Bearer "+to.token)
	}
	const hello = `{"protocolVersion":"` + revision + `","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`
	if _, err := s.request(ctx, "initialize", hello); err != nil {
		return nil, err
	}
	s.header.Set("Mcp-Protocol-Version", revision)
	_, err := s.post(ctx, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return s, err
}

func (s *session) close() { s.transport.CloseIdleConnections() }

// echo calls the target's tool, and checks that the message comes back.
func (s *session) echo(ctx context.Context, message string) error {
	result, err := s.call(ctx, s.tool, `{"message":"`+message+`"}`)
	if err != nil {
		return err
	}
	if result.Get("isError").Bool() || result.Get("content.0.text").Str != message {
		return fmt.Errorf("wrong answer to %q: %s", message, result.Raw)
	}
	return nil
}

func (s *session) call(ctx context.Context, tool, arguments string) (gjson.Result, error) {
	return s.request(ctx, "tools/call", `{"name":"`+tool+`","arguments":`+arguments+`}`)
}

func (s *session) request(ctx context.Context, method, params string) (result gjson.Result, err error) {
	s.lastID++
	response, err := s.post(ctx, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`, s.lastID, method, params))
	if err != nil {
		return result, err
	}
	if result = gjson.Get(response, "result"); !result.Exists() || gjson.Get(response, "id").Int() != int64(s.lastID) {
		return result, fmt.Errorf("%s got %s", method, response)
	}
	return result, nil
}

// post returns the response's body, or the last event of its stream.
func (s *session) post(ctx context.Context, message string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, strings.NewReader(message))
	if err != nil {
		return "", err
	}
	request.Header = s.header
	response, err := s.transport.RoundTrip(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s: %s", response.Status, body)
	}
	if id := response.Header.Get("Mcp-Session-Id"); id != "" && s.lastID == 1 {
		s.header = s.header.Clone() // the transport may still hold the old one
		s.header.Set("Mcp-Session-Id", id)
	}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return string(body), nil
	}
	var last string
	for event, err := range sse.Read(bytes.NewReader(body), nil) {
		if err != nil {
			return "", err
		}
		last = event.Data
	}
	return last, nil
}
