package api

import (
	"encoding/json"
	"time"

	"github.com/gatehouse/gatehouse/model"
)

// These are the answers of the session tools too.

// SessionSpec describes a session to open.
type SessionSpec struct {
	Definition   string             `json:"definition" jsonschema:"An engine's name, from session_catalog."`
	Profile      string             `json:"profile,omitempty" jsonschema:"The session's profile, instead of the engine's own. Either way it gets no more than you have."`
	Workdir      string             `json:"workdir,omitempty" jsonschema:"A directory inside the engine's roots. By default the first root, which a relative path starts from."`
	Worktree     bool               `json:"worktree,omitempty" jsonschema:"Gives the session its own git branch and checkout of the workdir's repository."`
	Title        string             `json:"title,omitempty" jsonschema:"One line for people."`
	Presentation model.Presentation `json:"presentation,omitempty" jsonschema:"headless (the default), or window: the interactive harness in a terminal that a person can attach to."`
	Budgets      model.Budgets      `json:"budgets,omitzero" jsonschema:"Bounds on each work. One that passes a bound is stopped, as budget_exceeded."`
}

// EngineCatalog is what sessions can be opened with.
type EngineCatalog struct {
	Engines  []Engine `json:"engines"`
	Profiles []string `json:"profiles" jsonschema:"What a spec's profile can be."`
}

// Engine is a way to run an agent.
type Engine struct {
	Name          string               `json:"name" jsonschema:"A spec's definition."`
	Ready         bool                 `json:"ready"`
	Reason        string               `json:"reason,omitempty" jsonschema:"Why it isn't ready."`
	Driver        string               `json:"driver"`
	Provisioning  string               `json:"provisioning" jsonschema:"thin has only the gateway's tools; full has its own too, such as a shell."`
	Permissions   string               `json:"permissions,omitempty" jsonschema:"For a full one: ask or sandboxed."`
	Profile       string               `json:"profile"`
	Model         string               `json:"model,omitempty"`
	Roots         []string             `json:"roots"`
	Presentations []model.Presentation `json:"presentations"`
	WindowReason  string               `json:"window_reason,omitempty" jsonschema:"Why it can't have a window, although its driver could."`
	Budgets       []string             `json:"budgets" jsonschema:"Those that it can keep to."`
}

// SessionStatus is what a session is doing.
type SessionStatus string

const (
	SessionIdle    SessionStatus = "idle"
	SessionQueued  SessionStatus = "queued"
	SessionRunning SessionStatus = "running"
	SessionStalled SessionStatus = "stalled"
	SessionBlocked SessionStatus = "blocked"
	SessionClosed  SessionStatus = "closed"
)

// SessionStatuses lists them all.
var SessionStatuses = []SessionStatus{SessionIdle, SessionQueued, SessionRunning, SessionStalled, SessionBlocked, SessionClosed}

// Session is a snapshot of one.
type Session struct {
	Session      string             `json:"session"`
	Definition   string             `json:"definition"`
	Title        string             `json:"title,omitempty"`
	State        model.SessionState `json:"state" jsonschema:"open, closing (it takes no more work) or closed."`
	Status       SessionStatus      `json:"status" jsonschema:"idle, queued, running, stalled (quiet for long), blocked (it waits for a person) or closed."`
	Presentation model.Presentation `json:"presentation"`
	Window       *Window            `json:"window,omitempty"`
	Profile      string             `json:"profile"`
	Person       string             `json:"person" jsonschema:"Whose agent opened it."`
	Parent       string             `json:"parent,omitempty" jsonschema:"The session that opened it."`
	Depth        int                `json:"depth"`
	Thread       string             `json:"thread" jsonschema:"Its transcript."`
	Execution    string             `json:"execution" jsonschema:"The audit entry of the call that opened it."`
	Host         string             `json:"host,omitempty"`
	Workdir      string             `json:"workdir,omitempty"`
	Worktree     *Worktree          `json:"worktree,omitempty"`
	Budgets      model.Budgets      `json:"budgets,omitzero"`
	Running      string             `json:"running,omitempty" jsonschema:"The work that it is on."`
	Queued       int                `json:"queued" jsonschema:"How many works wait."`
	Approvals    []string           `json:"approvals,omitempty" jsonschema:"Those that it waits for."`
	CreatedAt    time.Time          `json:"created_at"`
	ClosedAt     *time.Time         `json:"closed_at,omitempty"`
}

// Window is a window session's terminal.
type Window struct {
	Open    bool   `json:"open"`
	Problem string `json:"problem,omitempty" jsonschema:"Why it last closed. The next work opens it again."`
	Attach  string `json:"attach" jsonschema:"The command that shows it, on the session's host."`
}

// Worktree is a session's own checkout. It is empty until the session first runs.
type Worktree struct {
	Branch string `json:"branch,omitempty"`
	Path   string `json:"path,omitempty"`
}

// SessionPage is one page of sessions, newest first.
type SessionPage struct {
	Sessions []Session `json:"sessions"`
	Cursor   string    `json:"cursor,omitempty" jsonschema:"Where the next page starts."`
	HasMore  bool      `json:"has_more"`
}

// WorkStatus says whether there is anything to wait for.
type WorkStatus string

const (
	WorkReady   WorkStatus = "ready"
	WorkPending WorkStatus = "pending"
	WorkBlocked WorkStatus = "blocked"
)

// Work is a snapshot of one.
type Work struct {
	Work         string             `json:"work"`
	Session      string             `json:"session"`
	Status       WorkStatus         `json:"status" jsonschema:"ready (it has ended), pending, or blocked (it waits for a person)."`
	Outcome      model.WorkOutcome  `json:"outcome,omitempty" jsonschema:"succeeded, failed, cancelled, budget_exceeded, or uncertain (it may have done any part of its job, and is not run again)."`
	Reason       string             `json:"reason,omitempty" jsonschema:"Why it didn't succeed."`
	Text         *string            `json:"text,omitempty" jsonschema:"The agent's answer. It is untrusted."`
	Value        json.RawMessage    `json:"value,omitempty" jsonschema:"The answer as JSON, when the work had an output_schema."`
	TextOmitted  bool               `json:"text_omitted,omitempty" jsonschema:"The answers together were too long. session_await gives this one."`
	Worktree     *model.Changes     `json:"worktree,omitempty"`
	Approvals    []string           `json:"approvals,omitempty" jsonschema:"Those that it waits for."`
	State        model.WorkState    `json:"state" jsonschema:"queued, running, stopping, finishing or ended."`
	Stalled      bool               `json:"stalled,omitempty" jsonschema:"It is running, and has been quiet for long."`
	Seq          int64              `json:"seq" jsonschema:"Its number in the session."`
	Person       string             `json:"person"`
	Typed        bool               `json:"typed,omitempty" jsonschema:"A person typed it into the window."`
	Presentation model.Presentation `json:"presentation"`
	Execution    string             `json:"execution,omitempty" jsonschema:"Its audit entry."`
	Usage        Usage              `json:"usage"`
	CreatedAt    time.Time          `json:"created_at"`
	StartedAt    *time.Time         `json:"started_at,omitempty"`
	EndedAt      *time.Time         `json:"ended_at,omitempty"`
}

// Usage is what a work has used.
type Usage struct {
	ToolCalls int64   `json:"tool_calls"`
	Tokens    int64   `json:"tokens,omitempty"`
	CostUSD   float64 `json:"cost_usd,omitempty"`
}

// Sent is the receipt of a work.
type Sent struct {
	Session string `json:"session"`
	Work    string `json:"work" jsonschema:"Give this to session_await."`
}
