package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// request is a line to pi.
type request struct {
	Type    string `json:"type"`
	ID      string `json:"id,omitempty"`
	Message string `json:"message,omitempty"`
	Value   string `json:"value,omitempty"`
}

// event is a line from pi. Its type says which fields it has.
type event struct {
	Type string `json:"type"`
	// A response names the command that it answers.
	Command string `json:"command"`
	Success bool   `json:"success"`
	Error   string `json:"error"`
	// Message is an object only in the events about one.
	Message   json.RawMessage `json:"message"`
	WillRetry bool            `json:"willRetry"`

	toolCall
	Result  json.RawMessage `json:"result"`
	IsError bool            `json:"isError"`

	// These belong to an extension's request for input.
	ID          string `json:"id"`
	Title       string `json:"title"`
	Placeholder string `json:"placeholder"`
}

// message is one of the model's.
type message struct {
	Role    string `json:"role"`
	Content []struct {
		Text string `json:"text"`
	} `json:"content"`
	StopReason string `json:"stopReason"`
	Error      string `json:"errorMessage"`
	Usage      struct {
		Tokens int64 `json:"totalTokens"`
		Cost   struct {
			Total float64 `json:"total"`
		} `json:"cost"`
	} `json:"usage"`
}

// exchange is one turn of pi's.
type exchange struct {
	turn         *harness.Turn
	peer         *harness.Peer
	conversation string

	last   message
	answer string
	used   harness.Usage
	// uses gives each of the model's ids for a call, which may repeat, the id of its latest use.
	uses  map[string]string
	calls int
}

func (x *exchange) run(ctx context.Context, prompt string) (string, error) {
	ctx, stopAsking := context.WithCancel(ctx)
	defer stopAsking()
	x.send(request{Type: "prompt", Message: prompt})
	// pi announces a retry or a compaction only after agent_end, so a turn
	// is over when a request sent after that has been answered with neither under way.
	var ended, compacting bool
	for line := range x.peer.Lines() {
		var e event
		if json.Unmarshal(line, &e) != nil {
			continue
		}
		switch e.Type {
		case "message_end":
			x.heard(e.Message)
		case "tool_execution_start":
			x.toolBegins(ctx, e.toolCall)
		case "extension_ui_request":
			x.asked(ctx, e)
		case "tool_execution_end":
			x.toolEnded(ctx, e)
		case "agent_end":
			ended = true
			x.send(request{Type: "get_state"})
		case "auto_retry_start":
			ended = false
		case "compaction_start":
			compacting = true
		case "compaction_end":
			compacting, ended = false, ended && !e.WillRetry
			x.send(request{Type: "get_state"})
		case "response":
			if !e.Success {
				return "", fmt.Errorf("pi refused the turn: %s", e.Error)
			}
			if e.Command == "get_state" && ended && !compacting {
				return x.answer, x.failure()
			}
		}
	}
	return x.answer, x.peer.Died()
}

// send leaves a harness that is gone to be found by the end of its output.
func (x *exchange) send(r request) { _ = x.peer.Send(r) }

func (x *exchange) heard(raw json.RawMessage) {
	var m message
	if json.Unmarshal(raw, &m) != nil || m.Role != "assistant" {
		return
	}
	var text strings.Builder
	for _, part := range m.Content {
		text.WriteString(part.Text)
	}
	x.last, x.answer = m, cmp.Or(text.String(), x.answer)
	x.used.Tokens += m.Usage.Tokens
	x.used.CostUSD += m.Usage.Cost.Total
	x.turn.Remember(x.conversation) // pi writes its file with the model's first message
	x.turn.Said(text.String())
	x.turn.Used(x.used)
}

func (x *exchange) failure() error {
	if x.last.StopReason == "stop" {
		return nil
	}
	return fmt.Errorf("pi's model did not finish: %s", cmp.Or(x.last.Error, x.last.StopReason, "it gave no message"))
}
