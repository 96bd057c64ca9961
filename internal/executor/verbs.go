package executor

import (
	"context"
	"encoding/json"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gatehouse/gatehouse/internal/verb"
)

const callTool = "call_tool"

// Verbs are the executor's own.
func Verbs() []*verb.Spec {
	return []*verb.Spec{
		verb.Define(verb.Spec{
			Name: "capabilities", Category: "gateway", SideEffect: verb.Read, Admission: verb.Always, MinRole: verb.Allowlisted,
			Summary: "Show what you have here: your workspace and thread, your tools, which of them wait for a person's approval, and the resources that you may name.",
		}, capabilities),
		// It has no handler: the executor unwraps it, and audits the inner call in its place.
		{
			Name: callTool, Category: "gateway", SideEffect: verb.Write, Admission: verb.Always, MinRole: verb.Allowlisted,
			Summary: "Call any of your tools by name, with the same checks as a direct call. Use it for a tool that capabilities lists " +
				"and your client doesn't show, or to give a write an operation_key, which makes it safe to retry.",
			Input: verb.SchemaOf[callToolInput](), Identity: verb.Builtin,
		},
	}
}

type callToolInput struct {
	Name         string          `json:"name" jsonschema:"The tool's name, or its verb's."`
	Arguments    json.RawMessage `json:"arguments,omitempty" jsonschema:"The tool's arguments."`
	OperationKey string          `json:"operation_key,omitempty" jsonschema:"A key of your choice, 1 to 128 bytes. Repeating the call with it gives the first result and does nothing again; a new key asks for a deliberate repeat."`
}

func (callToolInput) Constrain(properties map[string]*jsonschema.Schema) {
	properties["arguments"].Type = "object"
	properties["arguments"].AdditionalProperties = &jsonschema.Schema{}
}

// unwrap makes the run that of the call inside a call_tool.
func (r *run) unwrap(args verb.Args) error {
	inner, err := verb.Decode[callToolInput](args)
	if err != nil {
		return err
	}
	if verb.ToolName(inner.Name) == callTool {
		return verb.Errorf(verb.InvalidArguments, "call_tool can't call itself").WithField("name")
	}
	r.Name, r.Arguments, r.row.Via = inner.Name, inner.Arguments, callTool
	return nil
}

type capabilitiesOutput struct {
	Workspace string     `json:"workspace"`
	Thread    string     `json:"thread"`
	Person    string     `json:"person"`
	Role      verb.Role  `json:"role"`
	Profile   string     `json:"profile"`
	ExpiresAt *time.Time `json:"expires_at,omitempty"`
	Tools     []string   `json:"tools"`
	Held      []string   `json:"held" jsonschema:"The tools whose calls wait for a person's approval."`
	Resources []string   `json:"resources" jsonschema:"The aliases of the outside resources that you may name."`
	Traits    []string   `json:"traits"`
	Grants    []struct{} `json:"grants"`
}

func capabilities(ctx context.Context, _ *verb.Call, _ struct{}) (capabilitiesOutput, error) {
	view := ViewOf(ctx)
	output := capabilitiesOutput{
		Workspace: view.Workspace, Thread: view.Thread, Person: view.Person, Role: view.Role,
		Profile: view.Record.Profile, ExpiresAt: view.Record.ExpiresAt,
		Tools: []string{}, Held: []string{}, Traits: []string{}, Grants: []struct{}{},
		Resources: append([]string{}, sortedKeys(view.Settings.Resources)...),
	}
	for _, shown := range view.Verbs() {
		output.Tools = append(output.Tools, shown.Tool())
		if len(view.Policies(shown.Spec)) > 0 {
			output.Held = append(output.Held, shown.Tool())
		}
	}
	return output, nil
}
