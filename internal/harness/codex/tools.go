package codex

import (
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// toolWatch reads the ends of tools from a server's notifications. Its zero value is ready.
type toolWatch struct {
	// itemless are the uses that have passed their first hook, and have no item yet.
	itemless map[string]bool
}

// ended returns the end that a notification shows, if any. A command that the
// sandbox stops at once never gets an item, and shows only by its hooks.
func (w *toolWatch) ended(method string, params notification) (event harness.Event, ended bool) {
	use := params.Run.ID[strings.LastIndex(params.Run.ID, ":")+1:]
	switch {
	case method == "item/completed":
		return params.Item.toolEnded()
	case method == "item/started":
		delete(w.itemless, params.Item.ID)
	case method == "turn/completed":
		clear(w.itemless)
	case method != "hook/completed":
	case params.Run.EventName == "preToolUse":
		if w.itemless == nil {
			w.itemless = map[string]bool{}
		}
		w.itemless[use] = true
	case params.Run.EventName == "postToolUse" && params.Run.Status == completed && w.itemless[use]:
		// For any other tool that hook has told the gateway, and this is a repeat.
		return harness.Event{Kind: harness.ToolEnded, Tool: "Bash", UseID: use, Failed: true}, true
	}
	return event, false
}
