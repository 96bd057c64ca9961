// Package command is the driver for any program: the work's input is its
// stdin, its stdout is the answer, and a non-zero exit fails the work.
package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// Driver implements harness.Driver.
type Driver struct{}

// Validate implements harness.Driver.
func (Driver) Validate(engine harness.Settings) error {
	switch {
	case len(engine.Command) == 0:
		return errors.New("a command engine needs command, the program to run")
	case len(engine.MCPServers) > 0:
		return errors.New("a command engine takes no mcp_servers")
	}
	return nil
}

// Plan implements harness.Driver.
func (Driver) Plan(engine harness.Settings) (harness.Plan, error) {
	switch {
	case engine.Provisioning == harness.Thin:
		return harness.Plan{}, errors.New("a command can't be held to the gateway's tools, so it can't be thin")
	case engine.Permissions == harness.Sandboxed:
		return harness.Plan{}, errors.New("a command has no sandbox, so it can't be sandboxed")
	}
	return harness.Plan{Plain: true}, nil
}

// Run implements harness.Driver.
func (Driver) Run(ctx context.Context, turn *harness.Turn) (string, error) {
	turn.Setenv(map[string]string{
		"GATEHOUSE_URL": turn.Gateway.URL, "GATEHOUSE_TOKEN": turn.Gateway.Token, "GATEHOUSE_HOOK_TOKEN": turn.Gateway.HookToken,
	})
	for name, value := range map[string]string{"GATEHOUSE_MODEL": turn.Engine.Model, "GATEHOUSE_PERSONA": turn.Engine.Persona} {
		if value != "" {
			turn.Env[name] = value
		}
	}
	for name, content := range map[string][]byte{"GATEHOUSE_OUTPUT_SCHEMA_FILE": turn.OutputSchema, "GATEHOUSE_NEWS_FILE": turn.News} {
		if content == nil {
			continue
		}
		path, err := turn.WriteFile(strings.ToLower(name), content)
		if err != nil {
			return "", err
		}
		turn.Env[name] = path
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	answer, complaints := &capped{limit: turn.AnswerBytes, overflow: stop}, &harness.Complaints{}
	command := turn.Command()
	command.Stdin = strings.NewReader(turn.Prompt(false))
	command.Stdout, command.Stderr = io.MultiWriter(pulse{turn}, answer), io.MultiWriter(pulse{turn}, complaints)
	tree, err := turn.Start(command)
	if err != nil {
		return "", err
	}
	defer context.AfterFunc(ctx, tree.Stop)()
	if err = tree.Wait(); ctx.Err() != nil {
		return "", context.Cause(ctx)
	} else if err != nil {
		err = complaints.Explain(fmt.Errorf("the command ended with %w", err))
	}
	return strings.TrimRight(answer.kept.String(), "\r\n"), err
}

// pulse takes any output as a sign of life.
type pulse struct{ harness.Reporter }

func (p pulse) Write(output []byte) (int, error) {
	p.Alive()
	return len(output), nil
}

// capped keeps output up to a limit, and calls overflow past it.
type capped struct {
	kept     bytes.Buffer
	limit    int64
	overflow func(error)
}

func (c *capped) Write(output []byte) (int, error) {
	if int64(c.kept.Len()+len(output)) > c.limit {
		err := harness.AnswerTooLong(c.limit)
		c.overflow(err)
		return 0, err
	}
	return c.kept.Write(output)
}
