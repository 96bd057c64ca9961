package codex

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	hooksFile = "hooks.json"
	// hookTimeout is the longest that a permission request waits. Codex is told
	// of a longer one, since it lets a tool run whose hook has timed out.
	hookTimeout = 7 * 24 * time.Hour
	// orDeny makes a no of a hook that crashes or can't be run, which Codex would take for no objection.
	orDeny = ` || /bin/sh -c 'echo "The hook gave no permission." >&2; exit 2'`
)

var toolEvents = []string{"PreToolUse", "PermissionRequest", "PostToolUse"}

// hookSet is the command that Codex runs for some events.
type hookSet struct {
	command string
	events  []string
}

// hooksOf passes events to the gateway, which may be away for patience.
func hooksOf(gateway harness.Gateway, patience time.Duration, events []string) hookSet {
	flags := []string{"--timeout", hookTimeout.String(), "--patience", patience.String()}
	return hookSet{shellescape.QuoteCommand(slices.Concat(gateway.Hook, flags)), events}
}

func (h hookSet) file() []byte {
	type handler struct {
		Type    string `json:"type"`
		Command string `json:"command"`
		Seconds int    `json:"timeout"`
	}
	type group struct {
		Matcher  string    `json:"matcher,omitempty"`
		Handlers []handler `json:"hooks"`
	}
	groups := map[string][]group{}
	for _, event := range h.events {
		made := group{Handlers: []handler{{"command", h.command, int((hookTimeout + time.Minute).Seconds())}}}
		switch event {
		case "PreToolUse", "UserPromptSubmit":
			made.Handlers[0].Command += orDeny
		case "PostToolUse":
			made.Matcher = "^[^B]" // all but Bash, whose exit status only its item has
		case "Interrupt":
			made.Handlers[0].Seconds = 3 // the most that Codex allows
		}
		groups[event] = []group{made}
	}
	// This one does nothing, but toolWatch hears that it ran.
	groups["PostToolUse"] = append(groups["PostToolUse"], group{"^Bash$", []handler{{"command", "true", 60}}})
	file, _ := json.Marshal(map[string]map[string][]group{"hooks": groups}) // strings and numbers always encode
	return file
}

type listedHook struct {
	Key, CurrentHash, Source, TrustStatus string
	Enabled                               bool
}

// trustHooks has Codex run the set, which it would skip in silence otherwise. It trusts no other hook.
func (s server) trustHooks(ctx context.Context, workdir string, set hookSet) error {
	hooks, err := s.listHooks(ctx, workdir)
	if err != nil {
		return err
	}
	hashes := map[string]map[string]string{}
	for _, hook := range hooks {
		hashes[hook.Key] = map[string]string{"trusted_hash": hook.CurrentHash}
	}
	if err := s.configure(ctx, "hooks.state", hashes); err != nil {
		return err
	}
	if hooks, err = s.listHooks(ctx, workdir); err != nil {
		return err
	}
	if len(hooks) != len(set.events)+1 || slices.ContainsFunc(hooks, func(hook listedHook) bool { return !hook.Enabled || hook.TrustStatus != "trusted" }) {
		return errors.New("this Codex won't run the gateway's hooks, without which its tools can't be gated; it may be too old, or its managed settings may forbid them")
	}
	return nil
}

// listHooks returns those in the session's home.
func (s server) listHooks(ctx context.Context, workdir string) (ours []listedHook, err error) {
	var listed struct {
		Data []struct{ Hooks []listedHook }
	}
	err = s.call(ctx, "hooks/list", inDirectories{[]string{workdir}}, &listed)
	for _, directory := range listed.Data {
		ours = append(ours, slices.DeleteFunc(directory.Hooks, func(hook listedHook) bool {
			return hook.Source != "user"
		})...)
	}
	return ours, err
}
