package host

import (
	"context"
	"encoding/json"
	"os"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/sessions"
)

// A harness takes its settings when it starts, so a window keeps a fingerprint of them.
// That stays on the host, since ${NAME} may have another value in each process.

func fingerprint(engine config.Engine) string {
	encoded, _ := json.Marshal(engine) // strings always encode
	return harness.Digest(string(encoded))
}

func (f Files) keepFingerprint(engine config.Engine) error {
	return os.WriteFile(f.path("engine"), []byte(fingerprint(engine)), 0o600)
}

// outdated reports whether a window's engine has other settings now than it was opened with.
func (h *Host) outdated(ctx context.Context, attempt *sessions.Attempt) (bool, error) {
	now, err := h.Sessions.Now(ctx)
	if err != nil {
		return false, err
	}
	workspace := now.Settings.Workspaces[attempt.Session.Workspace]
	kept, _ := os.ReadFile(FilesOf(h.Dir, attempt.Session.ID).path("engine")) // one that is missing matches nothing
	return workspace == nil || string(kept) != fingerprint(workspace.Engines[attempt.Session.Engine]), nil
}
