package pi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// The extension puts each call to the driver as a request for input with this
// title. It lets the tool run on the answer allow, and takes any other as the reason why not.
const (
	gateTitle = "gatehouse"
	allow     = "allow"
)

type toolCall struct {
	CallID string          `json:"toolCallId"`
	Tool   string          `json:"toolName"`
	Args   json.RawMessage `json:"args"`
}

func (x *exchange) eventOf(kind harness.EventKind, call toolCall) harness.Event {
	return harness.Event{Kind: kind, Tool: call.Tool, UseID: x.uses[call.CallID], Input: call.Args}
}

// toolBegins also records a call of a tool that pi doesn't have, which never reaches the extension.
func (x *exchange) toolBegins(ctx context.Context, call toolCall) {
	x.calls++
	x.uses[call.CallID] = strconv.Itoa(x.calls)
	if event := x.eventOf(harness.ToolBegins, call); !event.OfGateway() {
		x.turn.Hook(ctx, event)
	}
}

func (x *exchange) toolEnded(ctx context.Context, e event) {
	if event := x.eventOf(harness.ToolEnded, e.toolCall); !event.OfGateway() {
		event.OutputBytes, event.Failed = int64(len(e.Result)), e.IsError
		x.turn.Hook(ctx, event)
	}
}

// asked answers in the background, so that pi's death is seen while a person decides.
func (x *exchange) asked(ctx context.Context, e event) {
	if e.Title != gateTitle {
		return
	}
	var call toolCall
	err := json.Unmarshal([]byte(e.Placeholder), &call)
	event := x.eventOf(harness.PermissionAsked, call)
	event.Request = e.ID
	go func() {
		answer := "Gatehouse could not read this call"
		if err == nil {
			answer = x.judge(ctx, event)
		}
		x.send(request{Type: "extension_ui_response", ID: e.ID, Value: answer})
	}()
}

// judge asks a person about all but the gateway's tools and a read inside the workdir.
func (x *exchange) judge(ctx context.Context, event harness.Event) string {
	if event.OfGateway() {
		return allow
	}
	if event.Tool == "read" {
		inside, err := isInside(x.turn.Workdir, gjson.GetBytes(event.Input, "path").Str)
		if errors.Is(err, fs.ErrNotExist) {
			return "there is no such file" // pi would try other spellings, which could be links out
		}
		if inside {
			event.Kind = harness.ToolBegins
			return cmp.Or(x.turn.Hook(ctx, event).Denial, allow)
		}
	}
	verdict := x.turn.Hook(ctx, event)
	if verdict.Allowed {
		return allow
	}
	return "Not allowed: " + verdict.Denial
}

// isInside reports whether a path leads to a file in dir. One that pi would
// rewrite doesn't. It has an error only for a path that looks as if it did.
func isInside(dir, path string) (bool, error) {
	rewritten := func(r rune) bool { return r != ' ' && unicode.IsSpace(r) }
	if strings.HasPrefix(path, "@") || strings.HasPrefix(path, "~") || strings.ContainsFunc(path, rewritten) {
		return false, nil
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if !isBelow(dir, path) {
		return false, nil
	}
	dir, dirErr := filepath.EvalSymlinks(dir)
	path, err := filepath.EvalSymlinks(path)
	return dirErr == nil && err == nil && isBelow(dir, path), err
}

func isBelow(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}
