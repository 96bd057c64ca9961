package codex

import (
	"context"
	"encoding/json"
	"errors"
	"syscall"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// headlessPatience is how long a headless turn's hooks wait for a gateway that is away.
const headlessPatience = 15 * time.Second

// Run implements harness.Driver.
func (Driver) Run(ctx context.Context, turn *harness.Turn) (string, error) {
	hooks := hooksOf(turn.Gateway, headlessPatience, toolEvents)
	if err := prepareHome(&turn.Launch, hooks); err != nil {
		return "", err
	}
	turn.Env["NO_COLOR"] = "1" // its log may become a work's reason
	peer, err := turn.Converse(ctx, turn.Command("app-server"))
	if err != nil {
		return "", err
	}
	defer peer.Close()
	run := &headless{Turn: turn, ended: make(chan turnState, 1)}
	codex := connect(ctx, jsonrpc2.NewPlainObjectStream(peer), listener{notified: run.notified})
	defer codex.Close()

	ending, err := run.take(ctx, codex, hooks)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case errors.Is(err, jsonrpc2.ErrClosed), errors.Is(err, syscall.EPIPE):
		return "", peer.Died()
	case err != nil:
		return "", err
	case ending.Status != completed:
		return ending.answer(), errors.New(ending.failure())
	}
	return ending.answer(), nil
}

// headless is one turn, on a server that has no other.
type headless struct {
	*harness.Turn
	ended chan turnState

	// Only notified uses these.
	tools         toolWatch
	started       bool
	earlierTokens int64
	lastMessage   []item
}

func (h *headless) take(ctx context.Context, codex server, hooks hookSet) (turnState, error) {
	if err := codex.setUp(ctx, &h.Launch, hooks); err != nil {
		return turnState{}, err
	}
	thread, resumed, err := codex.openThread(ctx, &h.Launch)
	if err != nil {
		return turnState{}, err
	}
	if err := codex.call(ctx, "turn/start", struct {
		Thread       string          `json:"threadId"`
		Input        []input         `json:"input"`
		OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
		Environments json.RawMessage `json:"environments,omitempty"`
	}{thread, textInput(h.Prompt(resumed)), ifStrict(h.OutputSchema), environmentsOf(h.Engine)}, nil); err != nil {
		return turnState{}, err
	}
	h.Remember(thread)
	select {
	case ending := <-h.ended:
		return ending, nil
	case <-codex.DisconnectNotify():
		if len(h.ended) > 0 {
			return <-h.ended, nil
		}
		return turnState{}, jsonrpc2.ErrClosed
	}
}

func (h *headless) notified(ctx context.Context, method string, params notification) {
	if event, ended := h.tools.ended(method, params); ended {
		h.Hook(ctx, event)
	}
	switch method {
	case "turn/started":
		h.started = true
	case "thread/tokenUsage/updated":
		// The total is the conversation's, and is sent once when that is resumed.
		if total := params.TokenUsage.Total.TotalTokens; h.started {
			h.Used(harness.Usage{Tokens: total - h.earlierTokens})
		} else {
			h.earlierTokens = total
		}
	case "item/completed":
		if params.Item.Type == agentMessage {
			h.lastMessage = []item{params.Item}
			h.Said(params.Item.Text)
		}
	case "turn/completed":
		params.Turn.Items = h.lastMessage
		select {
		case h.ended <- params.Turn:
		default:
		}
	}
}
