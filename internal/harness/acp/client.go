package acp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// client is the driver's end of the protocol, for one turn. It offers the agent no files and no terminal.
type client struct {
	turn   *harness.Turn
	preset preset
	conn   *sdk.Connection
	report *report
	// stop ends the turn, with why.
	stop func(error)
	// prompted is set once updates are about this turn. replayed says that an earlier one retold a message.
	prompted, replayed atomic.Bool
	// deaf is set when the agent no longer reads its input.
	deaf atomic.Bool
}

func connect(ctx context.Context, turn *harness.Turn, preset preset, peer *harness.Peer, stop func(error)) *client {
	c := &client{turn: turn, preset: preset, report: newReport(turn, preset), stop: stop}
	messages, forward := io.Pipe()
	c.conn = sdk.NewConnection(c.serve, input{peer, &c.deaf}, messages)
	c.conn.SetLogger(slog.New(slog.DiscardHandler)) // it would quote the agent's messages
	go func() {
		<-c.conn.Done()
		_ = messages.Close()
	}()
	// Updates are taken here, so that the agent waits for them to be recorded.
	// The SDK would queue them, and drop the connection when it fell behind.
	go func() {
		defer forward.Close()
		for line := range peer.Lines() {
			if message := gjson.ParseBytes(line); message.Get("method").Str == sdk.ClientMethodSessionUpdate {
				c.updated(ctx, message.Get("params.update").Raw)
			} else if _, err := fmt.Fprintf(forward, "%s\n", line); err != nil {
				stop(errors.New("the agent sent a message that is too long to read"))
				return
			}
		}
	}()
	return c
}

// input notes a failed write, whose cause the SDK hides.
type input struct {
	io.Writer
	failed *atomic.Bool
}

func (in input) Write(message []byte) (int, error) {
	n, err := in.Writer.Write(message)
	if err != nil {
		in.failed.Store(true)
	}
	return n, err
}

// lost reports whether the agent has gone.
func (c *client) lost() bool {
	select {
	case <-c.conn.Done():
		return true
	default:
		return c.deaf.Load()
	}
}

// updated ignores a kind of update that the SDK doesn't know.
func (c *client) updated(ctx context.Context, raw string) {
	var update sdk.SessionUpdate
	switch {
	case json.Unmarshal([]byte(raw), &update) != nil:
	case c.prompted.Load():
		if err := c.report.update(ctx, update); err != nil {
			c.stop(err)
		}
	case update.UserMessageChunk != nil || update.AgentMessageChunk != nil:
		c.replayed.Store(true)
	}
}

func (c *client) serve(ctx context.Context, method string, params json.RawMessage) (any, *sdk.RequestError) {
	if method != sdk.ClientMethodSessionRequestPermission {
		return nil, sdk.NewMethodNotFound(method)
	}
	var request sdk.RequestPermissionRequest
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, sdk.NewInvalidParams(err.Error())
	}
	return sdk.RequestPermissionResponse{Outcome: c.decide(ctx, request)}, nil
}

// decide never picks an option that the agent would remember, and might write to its owner's settings.
func (c *client) decide(ctx context.Context, request sdk.RequestPermissionRequest) sdk.RequestPermissionOutcome {
	once := map[sdk.PermissionOptionKind]sdk.PermissionOptionId{}
	for _, option := range request.Options {
		if _, taken := once[option.Kind]; !taken {
			once[option.Kind] = option.OptionId
		}
	}
	if yes, offered := once[sdk.PermissionOptionKindAllowOnce]; offered && c.report.permits(ctx, request.ToolCall) {
		return sdk.NewRequestPermissionOutcomeSelected(yes)
	}
	if no, offered := once[sdk.PermissionOptionKindRejectOnce]; offered {
		return sdk.NewRequestPermissionOutcomeSelected(no)
	}
	return sdk.NewRequestPermissionOutcomeCancelled()
}

// ask words an agent's error for whoever sent the work.
func ask[Response, Request any](ctx context.Context, c *client, method string, request Request) (Response, error) {
	response, err := sdk.SendRequest[Response](c.conn, ctx, method, request)
	if refusal, ok := errors.AsType[*sdk.RequestError](err); ok {
		err = fmt.Errorf("the agent failed at %s: %.2000s", method, bytes.TrimSpace(fmt.Appendf(nil, "%s %s", refusal.Message, refusal.Data)))
	}
	return response, err
}
