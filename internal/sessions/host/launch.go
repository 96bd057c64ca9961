package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/gatehouse/gatehouse/internal/client"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/datadir"
	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/internal/tmux"
	"github.com/gatehouse/gatehouse/internal/worktree"
	"github.com/gatehouse/gatehouse/model"
)

// Files is a session's private directory on its host.
type Files string

// FilesOf returns a session's, in a host's data directory.
func FilesOf(dir datadir.Dir, session string) Files { return Files(dir.Path("sessions", session)) }

func (f Files) path(name string) string { return filepath.Join(string(f), name) }
func (f Files) leash() string           { return f.path("leash") }
func (f Files) credentials() string     { return f.path("credentials.json") }

// Terminal is a window session's.
func (f Files) Terminal() tmux.Server { return tmux.Server{Dir: string(f), Leash: f.leash()} }

// scratch is the workdir of a session whose engine has no roots.
func (h *Host) scratch(session string) string { return h.Dir.Path("scratch", session) }

// launch readies an attempt's directories and credentials. Its error goes to whoever sent the work.
func (h *Host) launch(ctx context.Context, attempt *sessions.Attempt) (launch harness.Launch, err error) {
	files := FilesOf(h.Dir, attempt.Session.ID)
	launch = harness.Launch{Engine: attempt.Engine.Settings, Found: attempt.Engine.Found, StateDir: files.path("state"), Conversation: attempt.Session.Conversation}
	if err := os.MkdirAll(launch.StateDir, 0o700); err != nil {
		return launch, err
	}
	if launch.Program, launch.Env, err = resolve(attempt.Settings, attempt.Engine, attempt.Plan); err != nil {
		return launch, err
	}
	if launch.Workdir, err = h.workdir(ctx, attempt); err != nil {
		return launch, err
	}
	credentials := client.Credentials{Token: attempt.Token, HookToken: attempt.HookToken}
	if attempt.Token == "" { // a window that is being adopted
		if credentials, err = client.ReadCredentials(files.credentials()); err != nil {
			return launch, err
		}
	}
	if credentials.URL, credentials.Data, err = h.gatewayAddress(ctx, attempt.Settings); err != nil {
		return launch, err
	}
	launch.Gateway = harness.Gateway{
		URL: credentials.URL, Token: credentials.Token, HookToken: credentials.HookToken,
		Relay: []string{h.hookPath, "mcp", "--credentials", files.credentials()},
		Hook:  []string{h.hookPath, "hook", "--credentials", files.credentials()},
	}
	return launch, credentials.Write(files.credentials())
}

// gatewayAddress is this process's own if it serves, else public_url, else that of any server.
func (h *Host) gatewayAddress(ctx context.Context, settings *config.Settings) (url string, data datadir.Dir, err error) {
	if h.ListenURL != "" {
		return h.ListenURL, h.Dir, nil
	}
	if public := settings.PublicURL; public != "" {
		return strings.TrimSuffix(public, "/"), "", nil
	}
	listener, err := h.store.AnyListener(ctx)
	if errors.Is(err, model.ErrNotFound) {
		return "", "", errNoServer
	} else if err != nil {
		return "", "", err
	}
	return listener.URL, "", nil
}

var errNoServer = errors.New("no server is running, so its engine couldn't reach the gateway")

func (h *Host) workdir(ctx context.Context, attempt *sessions.Attempt) (string, error) {
	session, roots := attempt.Session, attempt.Engine.Roots
	switch {
	case session.Workdir == "" && attempt.Plan.Plain:
		return attempt.Settings.Dir, nil
	case session.Workdir == "":
		return h.scratch(session.ID), os.MkdirAll(h.scratch(session.ID), 0o700)
	case session.Worktree == nil:
		return sessions.ResolveWorkdir(roots, session.Workdir)
	case session.Worktree.Path == "":
		made, err := addWorktree(ctx, roots, session)
		if err != nil {
			return "", fmt.Errorf("making its worktree: %w", err)
		}
		if err := h.Sessions.SetWorktree(ctx, session, made); err != nil {
			return "", err
		}
		session.Worktree = made
	}
	return sessions.ResolveWorkdir(roots, filepath.Join(session.Worktree.Path, session.Worktree.Subdir))
}

func addWorktree(ctx context.Context, roots []string, session *model.Session) (*model.Worktree, error) {
	workdir, err := sessions.ResolveWorkdir(roots, session.Workdir)
	if err != nil {
		return nil, err
	}
	top, err := sessions.RepositoryOf(roots, workdir)
	if err != nil {
		return nil, err
	}
	return worktree.Add(ctx, top, workdir, session.ID)
}

// changes looks at a session's worktree, if it has one. A failure goes into the summary.
func (h *Host) changes(session *model.Session) *model.Changes {
	checkout := session.Worktree
	if checkout == nil || checkout.Path == "" {
		return nil
	}
	ctx, cancel := context.WithTimeout(h.overdue, gitTimeout)
	defer cancel()
	changes, err := worktree.Changes(ctx, checkout, string(FilesOf(h.Dir, session.ID)))
	return cmp.Or(changes, sessions.Unmeasured(checkout, fmt.Sprintf("the changes could not be read: %v", err)))
}
