package claudecode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

var printFlags = []string{"--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose", "--include-partial-messages"}

// input is a line of the harness's stdin.
type input struct {
	Type    string        `json:"type"`
	Message *inputMessage `json:"message,omitempty"`
	// Verbatim keeps @file and /command in a message from being expanded.
	Verbatim bool            `json:"client_composed,omitempty"`
	ID       string          `json:"request_id,omitempty"`
	Request  *controlRequest `json:"request,omitempty"`
}

type inputMessage struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type controlRequest struct {
	Subtype string `json:"subtype"`
}

// output is a line of the harness's stdout. Type and Subtype say which fields it has.
type output struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`

	Conversation string `json:"session_id"`
	Servers      []struct {
		Name   string `json:"name"`
		Status string `json:"status"`
	} `json:"mcp_servers"`

	// Subagent is empty for the agent's own messages.
	Subagent string  `json:"parent_tool_use_id"`
	Message  message `json:"message"`
	Event    struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Usage   tokens  `json:"usage"`
	} `json:"event"`

	Response struct {
		ID   string `json:"request_id"`
		Body struct {
			Text string `json:"text"`
		} `json:"response"`
	} `json:"response"`

	Result string                `json:"result"`
	Failed bool                  `json:"is_error"`
	Errors []string              `json:"errors"`
	Usage  map[string]modelUsage `json:"model_usage_since_last_result"`
}

// Run implements harness.Driver.
func (Driver) Run(ctx context.Context, turn *harness.Turn) (string, error) {
	args, resumes, err := setup{settings: newSettings(&turn.Launch), relay: turn.Gateway.Relay}.prepare(&turn.Launch)
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	peer, err := turn.Converse(ctx, turn.Command(slices.Concat(printFlags, args)...))
	if err != nil {
		return "", err
	}
	defer peer.Close()
	// A write fails only if the harness has ended, and then its output says why.
	_ = peer.Send(askCost(costBefore))
	_ = peer.Send(input{Type: "user", Verbatim: true, Message: &inputMessage{Role: "user", Content: turn.Prompt(resumes)}})

	used := newMeter()
	for line := range peer.Lines() {
		var out output
		_ = json.Unmarshal(line, &out) // other kinds of line give the same names other types
		switch out.Type {
		case "system":
			if err := started(turn, out); err != nil {
				stop()
				return "", err
			}
		case "assistant":
			if out.Subagent == "" && out.Message.Model != syntheticModel {
				turn.Said(out.Message.text())
			}
		case "result":
			turn.Used(used.total(out.Usage))
			return answer(out)
		}
		if used.take(out) {
			turn.Used(used.soFar())
		}
		if out.Event.Type == "message_stop" || out.Type == "assistant" && out.Subagent != "" {
			_ = peer.Send(askCost(costNow))
		}
	}
	if err := peer.Died(); ctx.Err() == nil {
		return "", err
	}
	return "", context.Cause(ctx)
}

// started refuses to go on without the gateway, as the harness would.
func started(turn *harness.Turn, out output) error {
	if out.Subtype != "init" {
		return nil
	}
	turn.Remember(out.Conversation)
	status := "missing"
	for _, server := range out.Servers {
		if server.Name == harness.ServerName {
			status = server.Status
		}
	}
	if status != "connected" {
		return fmt.Errorf("the harness could not reach the gateway's tools (their server is %s)", status)
	}
	return nil
}

// answer goes by is_error: after a failure of the API, the subtype is still success.
func answer(result output) (string, error) {
	if result.Failed {
		return "", errors.New(cmp.Or(result.Result, strings.Join(result.Errors, "; "), result.Subtype))
	}
	return result.Result, nil
}
