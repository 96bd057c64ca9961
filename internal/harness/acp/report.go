package acp

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// costFile holds what the conversation has cost so far, since agents report only that.
const costFile = "cost"

// report turns an agent's updates into a transcript, usage and the lean log.
type report struct {
	turn   *harness.Turn
	preset preset

	mu sync.Mutex
	// message is the one being streamed, and answer the last whole one.
	message   strings.Builder
	messageID sdk.MessageId
	answer    string

	used       harness.Usage
	costBefore float64

	calls map[sdk.ToolCallId]*call
	// uses and requests count the tool calls and the permission requests, whose ids an agent may repeat.
	uses, requests int
}

func newReport(turn *harness.Turn, preset preset) *report {
	return &report{turn: turn, preset: preset, calls: map[sdk.ToolCallId]*call{}}
}

func (r *report) begin(resumed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	file := filepath.Join(r.turn.StateDir, costFile)
	if !resumed {
		_ = os.Remove(file) // most agents leave none
	} else if stored, err := os.ReadFile(file); err == nil {
		r.costBefore, _ = strconv.ParseFloat(string(stored), 64)
	}
}

// update returns why the turn can't go on, if so.
func (r *report) update(ctx context.Context, update sdk.SessionUpdate) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case update.AgentMessageChunk != nil:
		r.heard(update.AgentMessageChunk)
	case update.UsageUpdate != nil:
		return r.spent(update.UsageUpdate)
	case update.ToolCall != nil:
		return r.toolChanged(ctx, announced(update.ToolCall))
	case update.ToolCallUpdate != nil && r.calls[update.ToolCallUpdate.ToolCallId] != nil:
		return r.toolChanged(ctx, amended(update.ToolCallUpdate))
	}
	return nil
}

func (r *report) heard(chunk *sdk.SessionUpdateAgentMessageChunk) {
	if chunk.MessageId != nil && *chunk.MessageId != r.messageID {
		r.endMessage()
		r.messageID = *chunk.MessageId
	}
	if string(chunk.Meta["reset"]) == "true" { // Gemini CLI starts again when its model's stream breaks
		r.message.Reset()
	}
	// Once over the limit it is refused anyway, if it is the answer.
	if text := chunk.Content.Text; text != nil && int64(r.message.Len()) <= r.turn.AnswerBytes {
		r.message.WriteString(text.Text)
	}
}

func (r *report) endMessage() {
	if text := r.message.String(); strings.TrimSpace(text) != "" {
		r.answer = text
		r.turn.Said(text)
	}
	r.message.Reset()
}

func (r *report) spent(usage *sdk.SessionUsageUpdate) (err error) {
	if r.preset.updatesUsePerRequest {
		r.used.Tokens += usage.Used
	}
	if cost := usage.Cost; cost != nil && cost.Currency == "USD" {
		if cost.Amount < r.costBefore { // it counts from its own start
			r.costBefore = 0
		}
		r.used.CostUSD = cost.Amount - r.costBefore
		_, err = r.turn.WriteFile(costFile, fmt.Append(nil, cost.Amount))
	}
	r.turn.Used(r.used)
	return err
}

// ended takes the prompt's response, and returns why the turn has failed, if so.
func (r *report) ended(response sdk.PromptResponse) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endMessage()
	if response.Usage != nil {
		r.used.Tokens = max(r.used.Tokens, response.Usage.TotalTokens)
		r.turn.Used(r.used)
	}
	switch {
	case response.StopReason != sdk.StopReasonEndTurn:
		return fmt.Errorf("the agent did not finish: its stop reason is %.100q", response.StopReason)
	case r.answer == "" && r.uses == 0: // some agents report a failure so
		return errors.New("the agent ended its turn without a word or a call")
	}
	return nil
}

// finish returns the agent's last message, which a failed turn may have cut short.
func (r *report) finish() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.endMessage()
	return r.answer
}
