// Package acp is the driver for agents that speak the Agent Client Protocol on
// stdio. The protocol can't switch an agent's tools off or confine them, so
// only a preset that knows its agent can be thin or sandboxed.
package acp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// Driver implements harness.Driver.
type Driver struct{}

// preset is what is known of one agent beyond the protocol. Only plan and prepare are required.
type preset struct {
	plan func(harness.Settings) (harness.Plan, error)
	// prepare returns the agent's command, whose directory becomes the conversation's. It
	// clears each of Engine's Model, Persona and MCPServers that it has seen to itself.
	prepare func(*harness.Launch) (*exec.Cmd, error)
	// toolName finds a tool's name where the agent doesn't give one. It must be
	// what the agent runs, since the gateway's tools are allowed by their names.
	toolName func(id sdk.ToolCallId, title string) string
	// takesHTTP is for an agent that reaches MCP servers by URL, but doesn't say so.
	takesHTTP bool
	// updatesUsePerRequest is for an agent that sends one usage update for each request to its model.
	updatesUsePerRequest bool
}

var presets = map[string]preset{"gemini": gemini, "hermes": hermes, "nullclaw": nullclaw}

var anyAgent = preset{
	plan: func(engine harness.Settings) (harness.Plan, error) {
		return harness.Plan{}, fullOnly("an ACP agent with no preset", engine)
	},
	prepare: func(launch *harness.Launch) (*exec.Cmd, error) { return launch.Command(), nil },
}

func presetOf(engine harness.Settings) preset {
	if known, ok := presets[engine.Preset]; ok {
		return known
	}
	return anyAgent
}

// fullOnly refuses what an agent can't be held to.
func fullOnly(agent string, engine harness.Settings) error {
	switch {
	case engine.Provisioning == harness.Thin:
		return fmt.Errorf("the driver can't switch off the tools of %s, so it can't be thin: it needs an entry under `engines` with `provisioning: full`", agent)
	case engine.Permissions == harness.Sandboxed:
		return fmt.Errorf("the driver can't confine %s, so it can't be sandboxed", agent)
	}
	return nil
}

// Validate implements harness.Driver.
func (Driver) Validate(engine harness.Settings) error {
	names := strings.Join(slices.Sorted(maps.Keys(presets)), ", ")
	if _, known := presets[engine.Preset]; !known && engine.Preset != "" {
		return fmt.Errorf("there is no preset %q; there are %s", engine.Preset, names)
	}
	if engine.Preset == "" && len(engine.Command) == 0 {
		return errors.New("an acp engine needs command, or a preset: " + names)
	}
	for name := range engine.MCPServers {
		if passesForGateway(name) {
			return fmt.Errorf("the tools of the server %q could pass for the gateway's; give it another name", name)
		}
	}
	return nil
}

// Plan implements harness.Driver.
func (Driver) Plan(engine harness.Settings) (harness.Plan, error) {
	return presetOf(engine).plan(engine)
}

// Run implements harness.Driver.
func (Driver) Run(ctx context.Context, turn *harness.Turn) (string, error) {
	preset := presetOf(turn.Engine)
	command, err := preset.prepare(&turn.Launch)
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	peer, err := turn.Converse(ctx, command)
	if err != nil {
		return "", err
	}
	defer peer.Close()
	c := connect(ctx, turn, preset, peer, stop)
	err = c.converse(ctx, command.Dir)
	answer := c.report.finish()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case c.lost():
		err = peer.Died()
	}
	return answer, err
}
