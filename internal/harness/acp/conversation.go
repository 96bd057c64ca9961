package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	sdk "github.com/coder/acp-go-sdk"
)

// startPatience ends an agent that waits for someone to log it in, or that doesn't speak the protocol.
const startPatience = 3 * time.Minute

var errNotStarted = fmt.Errorf("the agent had not opened its conversation after %s; check that it is logged in, and that its command speaks ACP", startPatience)

// conversation is an open session of the agent's.
type conversation struct {
	id      sdk.SessionId
	options []sdk.SessionConfigOption
	resumed bool
}

func (c *client) converse(ctx context.Context, dir string) error {
	overdue := time.AfterFunc(startPatience, func() { c.stop(errNotStarted) })
	opened, persona, err := c.start(ctx, dir)
	if overdue.Stop(); err != nil {
		return err
	}
	text := c.turn.Prompt(opened.resumed)
	if persona != "" && !opened.resumed {
		text = "[From Gatehouse] Follow these instructions throughout the conversation.\n\n" + persona + "\n\n[From Gatehouse] The instructions end here.\n\n" + text
	}
	c.report.begin(opened.resumed)
	c.prompted.Store(true)
	response, err := ask[sdk.PromptResponse](ctx, c, sdk.AgentMethodSessionPrompt, sdk.PromptRequest{
		SessionId: opened.id, Prompt: []sdk.ContentBlock{sdk.TextBlock(asText(text))},
	})
	if err != nil {
		return err
	}
	return c.report.ended(response)
}

// start also returns the persona, if only the prompt can carry it.
func (c *client) start(ctx context.Context, dir string) (opened conversation, persona string, err error) {
	agent, err := ask[sdk.InitializeResponse](ctx, c, sdk.AgentMethodInitialize, sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	if err != nil {
		return opened, "", err
	}
	if agent.ProtocolVersion != sdk.ProtocolVersionNumber {
		return opened, "", fmt.Errorf("the agent speaks version %d of ACP, and the driver version %d", agent.ProtocolVersion, sdk.ProtocolVersionNumber)
	}
	can, request := agent.AgentCapabilities, sdk.NewSessionRequest{Cwd: dir}
	if request.McpServers, err = mcpServers(&c.turn.Launch, can.McpCapabilities.Http || c.preset.takesHTTP); err != nil {
		return opened, "", err
	}
	if persona = c.turn.Engine.Persona; persona != "" && can.SessionCapabilities.SystemPrompt != nil {
		request.SystemPrompt, persona = &sdk.SystemPrompt{Mode: sdk.SystemPromptModeAppend, Content: []sdk.ContentBlock{sdk.TextBlock(persona)}}, ""
	}
	if opened = c.resume(ctx, can, request); !opened.resumed {
		fresh, err := ask[sdk.NewSessionResponse](ctx, c, sdk.AgentMethodSessionNew, request)
		if err != nil {
			return opened, "", err
		}
		opened = conversation{id: fresh.SessionId, options: fresh.ConfigOptions}
		c.turn.Remember(string(opened.id))
	}
	return opened, persona, c.chooseModel(ctx, opened)
}

// resume prefers to load, whose replay proves that the agent remembers: some report success for a conversation that they have lost.
func (c *client) resume(ctx context.Context, can sdk.AgentCapabilities, like sdk.NewSessionRequest) conversation {
	id := sdk.SessionId(c.turn.Conversation)
	request := sdk.LoadSessionRequest{SessionId: id, Cwd: like.Cwd, McpServers: like.McpServers, SystemPrompt: like.SystemPrompt}
	switch {
	case id == "":
	case can.LoadSession:
		loaded, err := ask[sdk.LoadSessionResponse](ctx, c, sdk.AgentMethodSessionLoad, request)
		return conversation{id, loaded.ConfigOptions, err == nil && c.replayed.Load()}
	case can.SessionCapabilities.Resume != nil:
		resumed, err := ask[sdk.ResumeSessionResponse](ctx, c, sdk.AgentMethodSessionResume, sdk.ResumeSessionRequest(request))
		return conversation{id, resumed.ConfigOptions, err == nil}
	}
	return conversation{}
}

// setModel is the request of agents that are older than the protocol's config options.
type setModel struct {
	Session sdk.SessionId `json:"sessionId"`
	Model   string        `json:"modelId"`
}

func (c *client) chooseModel(ctx context.Context, opened conversation) error {
	model := c.turn.Engine.Model
	if model == "" {
		return nil
	}
	isModel := func(option sdk.SessionConfigOption) bool {
		return option.Select != nil && option.Select.Category != nil && *option.Select.Category == sdk.SessionConfigOptionCategoryModel
	}
	var err error
	if i := slices.IndexFunc(opened.options, isModel); i >= 0 {
		_, err = ask[struct{}](ctx, c, sdk.AgentMethodSessionSetConfigOption, sdk.SetSessionConfigOptionValueId{
			SessionId: opened.id, ConfigId: opened.options[i].Select.Id, Value: sdk.SessionConfigValueId(model),
		})
	} else {
		_, err = ask[struct{}](ctx, c, "session/set_model", setModel{opened.id, model})
	}
	if err != nil {
		return fmt.Errorf("choosing the model %s: %w", model, err)
	}
	return nil
}

// asText keeps an agent from taking a work's input for a command of its own, such as /extensions install.
func asText(prompt string) string {
	visible := strings.TrimLeftFunc(prompt, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
	if strings.IndexAny(visible, "/$!") == 0 {
		return "[From Gatehouse] This is a message, and no command:\n\n" + prompt
	}
	return prompt
}
