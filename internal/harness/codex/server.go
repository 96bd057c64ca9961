package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// server is a connection to `codex app-server`.
type server struct{ *jsonrpc2.Conn }

// listener takes what a server sends unasked, in order. It must not wait for the server.
type listener struct {
	notified func(ctx context.Context, method string, params notification)
	// shared leaves questions to the terminal interface, which gets them too.
	shared bool
}

func connect(ctx context.Context, stream jsonrpc2.ObjectStream, l listener) server {
	return server{jsonrpc2.NewConn(ctx, stream, l, jsonrpc2.SetLogger(log.New(io.Discard, "", 0)))} // it would quote messages
}

// Handle denies each permission request. One arrives here only if its hook gave no answer.
func (l listener) Handle(ctx context.Context, conn *jsonrpc2.Conn, request *jsonrpc2.Request) {
	var params notification
	// A reply that can't be sent ends the connection, which its owner sees.
	switch method := request.Method; {
	case request.Notif:
		if request.Params != nil {
			_ = json.Unmarshal(*request.Params, &params) // a member of another type is one that this method doesn't need
		}
		l.notified(ctx, method, params)
	case method == "item/commandExecution/requestApproval", method == "item/fileChange/requestApproval":
		_ = conn.Reply(ctx, request.ID, json.RawMessage(`{"decision":"decline"}`))
	case method == "item/permissions/requestApproval":
		_ = conn.Reply(ctx, request.ID, json.RawMessage(`{"permissions":{}}`))
	case l.shared:
	case method == "mcpServer/elicitation/request":
		_ = conn.Reply(ctx, request.ID, json.RawMessage(`{"action":"decline"}`))
	default:
		_ = conn.ReplyWithError(ctx, request.ID, &jsonrpc2.Error{Code: jsonrpc2.CodeMethodNotFound, Message: "nobody is here to answer"})
	}
}

// refusal is a server's error in reply to a call.
type refusal struct {
	method, message string
	code            int64
}

func (r refusal) Error() string { return fmt.Sprintf("Codex refused %s: %s", r.method, r.message) }

func refused(err error) bool { return errors.As(err, new(refusal)) }

func (s server) call(ctx context.Context, method string, params, result any) error {
	err := s.Call(ctx, method, params, result)
	if reply, replied := errors.AsType[*jsonrpc2.Error](err); replied {
		return refusal{method, reply.Message, reply.Code}
	}
	return err
}

func (s server) initialize(ctx context.Context) error {
	const hello = `{"clientInfo":{"name":"gatehouse","title":"Gatehouse","version":"1"},"capabilities":{"experimentalApi":true}}`
	if err := s.call(ctx, "initialize", json.RawMessage(hello), nil); err != nil {
		return err
	}
	return s.Notify(ctx, "initialized", nil)
}

// configure adds to the session's config.toml.
func (s server) configure(ctx context.Context, key string, value any) error {
	type edit struct {
		Key      string `json:"keyPath"`
		Strategy string `json:"mergeStrategy"`
		Value    any    `json:"value"`
	}
	return s.call(ctx, "config/batchWrite", struct {
		Edits  []edit `json:"edits"`
		Reload bool   `json:"reloadUserConfig"`
	}{[]edit{{key, "upsert", value}}, true}, nil)
}

// setUp readies a server that has just started for a conversation.
func (s server) setUp(ctx context.Context, launch *harness.Launch, hooks hookSet) error {
	if err := s.initialize(ctx); err != nil {
		return err
	}
	var login struct {
		Account            *struct{}
		RequiresOpenaiAuth bool
	}
	if err := s.call(ctx, "account/read", struct{}{}, &login); err != nil {
		return err
	} else if login.RequiresOpenaiAuth && login.Account == nil {
		return errNoLogin
	}
	if launch.Engine.Provisioning != harness.Full {
		if err := s.disableSkills(ctx, launch.Workdir); err != nil {
			return err
		}
	}
	return s.trustHooks(ctx, launch.Workdir, hooks)
}

// disableSkills keeps a "$name" in a work's input from reading that skill's file.
func (s server) disableSkills(ctx context.Context, workdir string) error {
	type skill struct {
		Path    string `json:"path"`
		Enabled bool   `json:"enabled"`
	}
	var listed struct {
		Data []struct{ Skills []skill }
	}
	if err := s.call(ctx, "skills/list", inDirectories{[]string{workdir}}, &listed); err != nil {
		return err
	}
	var disabled []skill
	for _, directory := range listed.Data {
		for _, found := range directory.Skills {
			disabled = append(disabled, skill{Path: found.Path})
		}
	}
	if disabled == nil {
		return nil
	}
	return s.configure(ctx, "skills.config", disabled)
}
