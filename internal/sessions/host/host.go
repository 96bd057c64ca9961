// Package host runs the processes of the sessions that are placed on this
// machine. Each method that a workflow calls starts its job or joins it, so a
// retry, or losing touch with Temporal, neither interrupts nor repeats anything.
package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/datadir"
	"github.com/gatehouse/gatehouse/internal/sessions"
	"github.com/gatehouse/gatehouse/model"
)

// stopGrace is how long a headless work gets to finish once its host is stopping.
// The gateway is draining by then, so it can call no more tools.
const stopGrace = 5 * time.Second

// ErrStopping is returned for what a host that is stopping won't begin, or go on with.
var ErrStopping = errors.New("the host is stopping")

// Options describe the process that a Host is in.
type Options struct {
	Sessions *sessions.Sessions
	Dir      datadir.Dir
	// ListenURL is empty unless this process serves.
	ListenURL string
	// Settings returns those last in force, without the database.
	Settings func() *config.Settings
}

// Host is this process's part in running sessions.
type Host struct {
	Options
	// ID is the data directory's, so sessions find their files again after a restart.
	ID string

	store          *model.Store
	name, hookPath string
	// stopping ends when no more is to be begun, and overdue when headless works must end.
	stopping, overdue context.Context
	stop, cutShort    context.CancelFunc
	running           sync.WaitGroup

	mu   sync.Mutex
	jobs map[string]*job
}

type job struct {
	done chan struct{}
	err  error
}

// Open readies a data directory for sessions. Call Start once the settings are in force.
func Open(options Options) (*Host, error) {
	h := &Host{Options: options, store: options.Sessions.Store, jobs: map[string]*job{}}
	h.stopping, h.stop = context.WithCancel(context.Background())
	h.overdue, h.cutShort = context.WithCancel(context.Background())
	var err error
	if h.name, err = os.Hostname(); err != nil {
		return nil, err
	}
	if h.ID, err = identity(h.Dir); err != nil {
		return nil, fmt.Errorf("readying %s for sessions: %w", h.Dir, err)
	}
	return h, nil
}

// identity is kept as a link's target, which is made whole and only once.
func identity(dir datadir.Dir) (string, error) {
	if err := os.MkdirAll(dir.Path("sessions"), 0o700); err != nil {
		return "", err
	}
	if err := os.Symlink(model.NewID("hst"), dir.Path("host-id")); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	return os.Readlink(dir.Path("host-id"))
}

// Start offers the host to other processes, and clears up after sessions that have left it.
func (h *Host) Start(ctx context.Context) (err error) {
	settings := h.Settings()
	if h.hookPath = settings.Path(settings.HookPath); h.hookPath == "" {
		if h.hookPath, err = linkProgram(h.Dir); err != nil {
			return fmt.Errorf("linking the hook command: %w", err)
		}
	}
	if h.store.Shared() {
		offered, _ := h.Here()
		if err := h.store.OfferHost(ctx, offered); err != nil {
			return err
		}
		h.running.Go(func() { h.keepOffering(offered) })
	}
	h.running.Go(h.sweep)
	return nil
}

// linkProgram gives this program a path that its successors will have too.
func linkProgram(dir datadir.Dir) (string, error) {
	program, err := os.Executable()
	if err != nil {
		return "", err
	}
	link := dir.Path("bin", "gatehouse")
	if program == link {
		return link, nil
	}
	fresh := link + "." + model.NewID("new")
	if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(program, fresh)); err != nil {
		return "", err
	}
	return link, os.Rename(fresh, link)
}

// Stop returns when this process has no job left. Headless works that don't
// finish in time are stopped, as uncertain. Windows run on, to be adopted.
func (h *Host) Stop() {
	h.mu.Lock()
	h.stop()
	h.mu.Unlock()
	defer time.AfterFunc(stopGrace, h.cutShort).Stop()
	h.running.Wait()
}

// join returns the job under key, starting run as that if there is none.
func (h *Host) join(key string, run func() error) *job {
	h.mu.Lock()
	defer h.mu.Unlock()
	if running := h.jobs[key]; running != nil {
		return running
	}
	started := &job{done: make(chan struct{})}
	if h.stopping.Err() != nil {
		started.err = ErrStopping
		close(started.done)
		return started
	}
	h.jobs[key] = started
	h.running.Go(func() {
		defer close(started.done)
		started.err = run()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.jobs, key)
	})
	return started
}

func (j *job) wait(ctx context.Context) error {
	select {
	case <-j.done:
		return j.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Run sees a session's next work through to its end.
func (h *Host) Run(ctx context.Context, sessionID, workID string) error {
	session, err := h.store.SessionByID(ctx, sessionID)
	if err != nil {
		return err
	}
	if session.Presentation == model.Headless {
		return h.join(workID, func() error { return h.runHeadless(session, workID) }).wait(ctx)
	}
	return h.tend(ctx, session, func(_ *model.Session, next *model.Work) bool { return next == nil || next.ID != workID })
}

// Tend keeps a session's window open, until it has work or needs none.
func (h *Host) Tend(ctx context.Context, sessionID string) error {
	session, err := h.store.SessionByID(ctx, sessionID)
	if err != nil {
		return err
	}
	return h.tend(ctx, session, func(session *model.Session, next *model.Work) bool {
		return next != nil || !session.WantsWindow || session.State != model.SessionOpen
	})
}
