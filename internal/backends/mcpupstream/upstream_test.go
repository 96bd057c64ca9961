package mcpupstream_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/backends/mcpupstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// modernOnly is a peer that refuses every revision before 2026-07-28.
func modernOnly(server *mcp.Server) http.Handler {
	next := peerHandler(server, &mcp.StreamableHTTPOptions{Stateless: true, PropagateRequestCancellation: true})
	return intercept(next, "initialize", func(w http.ResponseWriter, _ *http.Request, request gjson.Result) {
		answer(w, http.StatusBadRequest, request, `"error":{"code":-32022,"message":"unsupported version"}`)
	})
}

func TestAgainstTheOfficialSDK(t *testing.T) {
	for name, settings := range map[string]func(*testing.T) mcpupstream.Settings{
		"stdio":  func(t *testing.T) mcpupstream.Settings { return childSettings(t, "peer") },
		"events": func(t *testing.T) mcpupstream.Settings { return serve(t, peerHandler(newPeer(), nil)) },
		"json": func(t *testing.T) mcpupstream.Settings {
			return serve(t, peerHandler(newPeer(), &mcp.StreamableHTTPOptions{JSONResponse: true}))
		},
		"modern": func(t *testing.T) mcpupstream.Settings { return serve(t, modernOnly(newPeer())) },
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, settings(t))
			require.NoError(t, w.Ready(t.Context()))
			require.NotEmpty(t, w.lists, "Ready returned before OnTools")
			require.Len(t, <-w.lists, 101)
			require.NoError(t, <-w.health)

			w.text("grow", `{}`)
			w.awaitTool("grown")
			checkConcurrentCalls(t, w)
			checkMirroredArguments(t, w)
			checkProgressAndCancellation(t, w)
			checkResultLimit(t, w)
			require.Contains(t, w.fails(t.Context(), write("absent", `{}`), verb.BackendError).Message, `unknown tool "absent"`)
			if name != "modern" {
				require.Equal(t, "answered", w.text("ping", `{}`))
			}
			require.Empty(t, w.health, "the session was lost")

			w.Close()
			w.fails(t.Context(), write("echo", `{}`), verb.Unavailable)
		})
	}
}

func checkConcurrentCalls(t *testing.T, w *watched) {
	var calls sync.WaitGroup
	want, got := make([]string, 32), make([]string, 32)
	for i := range want {
		want[i] = fmt.Sprintf(`{"id":9007199254740993,"n":%d}`, i)
		calls.Go(func() {
			if result, err := w.Call(t.Context(), write("echo", want[i])); err == nil {
				got[i] = result.Texts()[0]
			}
		})
	}
	calls.Wait()
	require.Equal(t, want, got)
}

// Under 2026-07-28, the peer refuses a call whose headers don't match its body.
func checkMirroredArguments(t *testing.T, w *watched) {
	request := write("echo", `{"region":"Zürich"}`)
	request.InputSchema = json.RawMessage(routedSchema)
	result, err := w.Call(t.Context(), request)
	require.NoError(t, err)
	require.Equal(t, []string{`{"region":"Zürich"}`}, result.Texts())
}

func checkProgressAndCancellation(t *testing.T, w *watched) {
	for isWrite, want := range map[bool]verb.Code{true: verb.OutcomeUnknown, false: verb.Unavailable} {
		ctx, cancel := context.WithCancel(t.Context())
		reports := make(chan verb.Progress, 2)
		w.fails(ctx, mcpupstream.Request{Tool: "hang", Write: isWrite, Progress: func(p verb.Progress) { reports <- p; cancel() }}, want)
		require.Equal(t, verb.Progress{Done: 1, Total: 2, Message: "halfway"}, <-reports)
		require.Equal(t, "cancelled", w.text("await_cancel", `{}`))
		w.fails(ctx, write("echo", `{}`), verb.Unavailable)
	}
}

func checkResultLimit(t *testing.T, w *watched) {
	require.Len(t, w.text("large", `{"bytes":1000000}`), 1000000)
	for _, size := range []int{resultLimit, 9 << 20} {
		failure := w.fails(t.Context(), write("large", fmt.Sprintf(`{"bytes":%d}`, size)), verb.LimitExceeded)
		require.Contains(t, failure.Message, "limits.result_bytes")
		require.Contains(t, failure.Message, "carried out")
	}
}

func TestAnErrorFromOnToolsFailsTheAttempt(t *testing.T) {
	var accept atomic.Bool
	full := errors.New("the disk is full")
	health := make(chan error, 100)
	upstream := mcpupstream.Start(serve(t, peerHandler(newPeer(), nil)), mcpupstream.Options{
		OnTools: func(context.Context, []json.RawMessage) error {
			if accept.Load() {
				return nil
			}
			return full
		},
		OnHealth: func(err error) { health <- err },
	})
	defer upstream.Close()
	require.Equal(t, verb.Unavailable, verb.AsError(upstream.Ready(t.Context())).Code)
	require.ErrorIs(t, <-health, full)
	accept.Store(true)
	for err := <-health; err != nil; err = <-health {
		require.ErrorIs(t, err, full)
	}
	require.NoError(t, upstream.Ready(t.Context()))
}

func TestSettings(t *testing.T) {
	const url = "https://example.com/mcp"
	command, values := []string{"server", "a b"}, map[string]string{"KEY": "secret"}
	for want, settings := range map[string]mcpupstream.Settings{
		"give a command": {},
		"not both":       {Command: command, URL: url},
		"a program":      {Command: []string{""}},
		"use env":        {Command: command, Headers: values},
		"use headers":    {URL: url, Env: values},
		"variable":       {Command: command, Env: map[string]string{"A=B": ""}},
		"http://":        {URL: "example.com?key=secret"},
		"line break":     {URL: url, Headers: map[string]string{"A": "secret\n"}},
	} {
		require.ErrorContains(t, settings.Validate(), want)
		require.NotContains(t, settings.Validate().Error(), "secret")
	}
	require.Equal(t, `["server","a b"]`, mcpupstream.Settings{Command: command, Env: values}.Identity())
	require.Equal(t, url, mcpupstream.Settings{URL: "https://me:secret@example.com/mcp", Headers: values}.Identity())
}
