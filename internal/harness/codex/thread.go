package codex

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/sourcegraph/jsonrpc2"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// In this package a thread is Codex's: one conversation.

type threadParams struct {
	policy
	Thread       string          `json:"threadId,omitempty"`
	Workdir      string          `json:"cwd"`
	Model        string          `json:"model,omitempty"`
	ExcludeTurns bool            `json:"excludeTurns,omitempty"`
	Environments json.RawMessage `json:"environments,omitempty"`
}

// environmentsOf gives a thin engine no machine to act on. No setting removes
// apply_patch, but this way it can do nothing even if its hook fails.
func environmentsOf(engine harness.Settings) json.RawMessage {
	if engine.Provisioning == harness.Full {
		return nil
	}
	return json.RawMessage("[]")
}

// openThread resumes the launch's conversation, or starts one if Codex doesn't have that.
func (s server) openThread(ctx context.Context, launch *harness.Launch) (thread string, resumed bool, err error) {
	var opened struct{ Thread struct{ ID string } }
	start := threadParams{policy: policyOf(launch.Engine), Workdir: launch.Workdir, Model: launch.Engine.Model}
	if resume := start; launch.Conversation != "" {
		resume.Thread, resume.ExcludeTurns = launch.Conversation, true
		err := s.call(ctx, "thread/resume", resume, &opened)
		if reply, _ := errors.AsType[refusal](err); reply.code != jsonrpc2.CodeInvalidRequest {
			return opened.Thread.ID, true, err
		}
	}
	start.Environments = environmentsOf(launch.Engine)
	err = s.call(ctx, "thread/start", start, &opened)
	return opened.Thread.ID, false, err
}
