package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// call is a tool call that has not ended, as its updates so far describe it.
type call struct {
	// tool and use are fixed by the first.
	tool, use string
	title     string
	input     json.RawMessage
	content   []sdk.ToolCallContent
	locations []sdk.ToolCallLocation
	output    json.RawMessage
}

// announced and amended give the protocol's other two descriptions of a call the form of the third.
func announced(a *sdk.SessionUpdateToolCall) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: a.ToolCallId, Name: sdk.PatchFromPtr(a.Name), Title: sdk.PatchSet(a.Title), Kind: sdk.PatchSet(a.Kind), Status: sdk.PatchSet(a.Status),
		RawInput: sdk.PatchSet(a.RawInput), RawOutput: sdk.PatchSet(a.RawOutput), Content: sdk.PatchSet(a.Content), Locations: sdk.PatchSet(a.Locations),
	}
}

func amended(a *sdk.SessionToolCallUpdate) sdk.ToolCallUpdate {
	return sdk.ToolCallUpdate{
		ToolCallId: a.ToolCallId, Name: a.Name, Title: a.Title, Kind: a.Kind, Status: a.Status,
		RawInput: a.RawInput, RawOutput: a.RawOutput, Content: a.Content, Locations: a.Locations,
	}
}

func patched[T any](old T, patch sdk.Patch[T]) T {
	if patch.IsUnset() {
		return old
	}
	value, _ := patch.Value()
	return value
}

// note needs r.mu held.
func (r *report) note(update sdk.ToolCallUpdate) (c *call, isNew bool) {
	if c = r.calls[update.ToolCallId]; c == nil {
		r.endMessage()
		r.uses++
		c, isNew = &call{tool: r.toolName(update), use: strconv.Itoa(r.uses)}, true
		r.calls[update.ToolCallId] = c
	}
	c.title, c.input, c.output = patched(c.title, update.Title), patched(c.input, update.RawInput), patched(c.output, update.RawOutput)
	c.content, c.locations = patched(c.content, update.Content), patched(c.locations, update.Locations)
	return c, isNew
}

// toolName falls back on the kind, and never on the title, which the model may have written.
func (r *report) toolName(update sdk.ToolCallUpdate) string {
	name := patched("", update.Name)
	if name == "" && r.preset.toolName != nil {
		name = r.preset.toolName(update.ToolCallId, patched("", update.Title))
	}
	return cmp.Or(name, string(patched("", update.Kind)), string(sdk.ToolKindOther))
}

// toolChanged fails for a tool that may not run, since the agent needn't ask before it runs one.
func (r *report) toolChanged(ctx context.Context, update sdk.ToolCallUpdate) error {
	c, isNew := r.note(update)
	status := patched("", update.Status)
	ended := status == sdk.ToolCallStatusCompleted || status == sdk.ToolCallStatusFailed
	if ended {
		delete(r.calls, update.ToolCallId)
	}
	if ofGateway(c.tool) {
		return nil
	}
	if isNew {
		if denial := r.turn.Hook(ctx, c.event(harness.ToolBegins)).Denial; denial != "" {
			return fmt.Errorf("the agent was stopped at a tool of its own: %s", denial)
		}
	}
	if ended {
		r.turn.Hook(ctx, harness.Event{
			Kind: harness.ToolEnded, Tool: c.tool, UseID: c.use, Failed: status == sdk.ToolCallStatusFailed, OutputBytes: c.outputBytes(),
		})
	}
	return nil
}

// permits waits for a person, unless the tool is the gateway's.
func (r *report) permits(ctx context.Context, update sdk.ToolCallUpdate) bool {
	r.mu.Lock()
	c, _ := r.note(update)
	r.requests++
	event := c.event(harness.PermissionAsked)
	event.Request = strconv.Itoa(r.requests)
	r.mu.Unlock()
	return ofGateway(event.Tool) || r.turn.Hook(ctx, event).Allowed
}

// shown is all that the agent says of a call, for the person who decides. Gemini CLI gives a command only as the title.
type shown struct {
	Title   string          `json:"title,omitempty"`
	Input   json.RawMessage `json:"input,omitempty"`
	Details []string        `json:"details,omitempty"`
	Paths   []string        `json:"paths,omitempty"`
	Changes []change        `json:"changes,omitempty"`
}

type change struct {
	Path string  `json:"path"`
	Old  *string `json:"old,omitempty"`
	New  string  `json:"new"`
}

func (c *call) event(kind harness.EventKind) harness.Event {
	s := shown{Title: c.title, Input: c.input}
	for _, location := range c.locations {
		s.Paths = append(s.Paths, location.Path)
	}
	for _, item := range c.content {
		if diff := item.Diff; diff != nil {
			s.Changes = append(s.Changes, change{diff.Path, diff.OldText, diff.NewText})
		} else if item.Content != nil && item.Content.Content.Text != nil {
			s.Details = append(s.Details, item.Content.Content.Text.Text)
		}
	}
	input, _ := verb.Encode(s) // all of it was JSON before
	return harness.Event{Kind: kind, Tool: c.tool, UseID: c.use, Input: input}
}

func (c *call) outputBytes() int64 {
	if len(c.output) > 0 || len(c.content) == 0 {
		return int64(len(c.output))
	}
	content, _ := verb.Encode(c.content) // it was JSON before
	return int64(len(content))
}
