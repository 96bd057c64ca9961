// Package api has the admin API's requests and answers, which are also what
// the commands print with --json. A failure is a verb.Failure.
package api

import (
	"encoding/json"
	"time"
)

const (
	// Prefix starts every route of the admin API.
	Prefix = "/api/v1"
	// ViaHeader is "cli" on a request from the gatehouse command. Audit and
	// approvals record it; it grants nothing.
	ViaHeader = "Gatehouse-Via"
	// OperationKeyMeta is where a call's _meta has its operation key.
	OperationKeyMeta = "gatehouse/operation_key"
)

// Status is how a server is.
type Status struct {
	URL              string `json:"url"`
	Ready            bool   `json:"ready"`
	Problem          string `json:"problem,omitempty"`
	Epoch            int64  `json:"epoch"`
	Version          string `json:"version"`
	SettingsRevision int64  `json:"settings_revision"`
	Draining         bool   `json:"draining"`
	RunningCalls     int    `json:"running_calls"`
}

// Reloaded is what a reload did.
type Reloaded struct {
	Revision int64 `json:"revision"`
	// GrownTokens are those whose profile now has more than their ceiling.
	GrownTokens []Token  `json:"grown_tokens"`
	Warnings    []string `json:"warnings"`
}

// NewToken asks for a token. Empty fields take their defaults.
type NewToken struct {
	Kind    string `json:"kind,omitempty"`
	Person  string `json:"person,omitempty"`
	Profile string `json:"profile,omitempty"`
	Label   string `json:"label,omitempty"`
	// TTL is a length of time, such as "12h" or "30d".
	TTL    string `json:"ttl,omitempty"`
	Renews bool   `json:"renews,omitempty"`
}

// Token is a binding that has a token.
type Token struct {
	ID string `json:"id"`
	// Token is the secret. It is there only in the answer that creates it.
	Token     string `json:"token,omitempty"`
	Workspace string `json:"workspace"`
	Kind      string `json:"kind"`
	// State is active, expired or revoked.
	State     string     `json:"state"`
	Person    string     `json:"person"`
	Profile   string     `json:"profile,omitempty"`
	Label     string     `json:"label,omitempty"`
	Thread    string     `json:"thread"`
	CreatedAt time.Time  `json:"created_at"`
	ExpiresAt time.Time  `json:"expires_at"`
	RevokedAt *time.Time `json:"revoked_at,omitempty"`
	Renews    bool       `json:"renews"`
	// ProfileGrown says that a refresh would give it the verbs in Gains, or
	// change their approval.
	ProfileGrown bool     `json:"profile_grown,omitempty"`
	Gains        []string `json:"gains,omitempty"`
}

// Upstream is how one upstream is.
type Upstream struct {
	Name string `json:"name"`
	// Kind is stdio, streamable-http or http.
	Kind string `json:"kind"`
	// Health is starting, healthy, failing, or unchecked for an HTTP API.
	Health   string       `json:"health"`
	Error    string       `json:"error,omitempty"`
	Tools    int          `json:"tools"`
	Changed  []ToolChange `json:"changed"`
	Withheld []Withheld   `json:"withheld"`
}

// ToolChange is a tool that claims a looser class than the one that holds.
type ToolChange struct {
	Verb string `json:"verb"`
	From string `json:"from"`
	To   string `json:"to"`
}

// Withheld is a tool that no agent gets.
type Withheld struct {
	Verb   string `json:"verb"`
	Reason string `json:"reason"`
}

// Verb is a verb as a profile has it.
type Verb struct {
	Name                 string `json:"name"`
	Tool                 string `json:"tool"`
	SideEffect           string `json:"side_effect"`
	Destructive          bool   `json:"destructive"`
	RequiresConfirmation bool   `json:"requires_confirmation"`
	MinRole              string `json:"min_role"`
	Held                 bool   `json:"held"`
	Summary              string `json:"summary"`
}

// Call asks for one call through the executor. Its answer is a tool result.
type Call struct {
	Verb    string `json:"verb"`
	Profile string `json:"profile,omitempty"`
	// Arguments is JSON text, which reaches the gates byte for byte.
	Arguments    string  `json:"arguments,omitempty"`
	OperationKey *string `json:"operation_key,omitempty"`
}

// Approval is a request to a person.
type Approval struct {
	ID         string     `json:"id"`
	Kind       string     `json:"kind"`
	State      string     `json:"state"`
	Verb       string     `json:"verb"`
	Digest     string     `json:"digest"`
	Person     string     `json:"person"`
	Thread     string     `json:"thread"`
	Binding    string     `json:"binding"`
	Execution  string     `json:"execution"`
	Policies   []string   `json:"policies"`
	CreatedAt  time.Time  `json:"created_at"`
	ExpiresAt  time.Time  `json:"expires_at"`
	DecidedBy  string     `json:"decided_by"`
	DecidedAt  *time.Time `json:"decided_at"`
	DecidedVia string     `json:"decided_via"`
	ResolvedBy string     `json:"resolved_by,omitempty"`
	EndedAt    *time.Time `json:"ended_at,omitempty"`
	Code       string     `json:"code,omitempty"`
	Reason     string     `json:"reason,omitempty"`
	// WorkflowURL is its workflow's page in the Temporal UI, if there is one.
	WorkflowURL string `json:"workflow_url,omitempty"`
	// A list leaves these out. Erased says that they are gone for good.
	Proposal json.RawMessage `json:"proposal,omitempty"`
	Result   json.RawMessage `json:"result,omitempty"`
	Erased   bool            `json:"erased,omitempty"`
}

// Decision goes with an approve or a deny.
type Decision struct {
	Reason string `json:"reason,omitempty"`
	// Digest, if given, must be the approval's.
	Digest string `json:"digest,omitempty"`
}

// Resolution settles an unknown approval.
type Resolution struct {
	// State is applied or failed.
	State string `json:"state"`
}

// AuditEntry is one call or change.
type AuditEntry struct {
	ID                   string          `json:"id"`
	Kind                 string          `json:"kind"`
	At                   time.Time       `json:"at"`
	Person               string          `json:"person"`
	Thread               string          `json:"thread"`
	Binding              string          `json:"binding"`
	Via                  string          `json:"via"`
	Verb                 string          `json:"verb"`
	AuditSlug            string          `json:"audit_slug"`
	SideEffect           string          `json:"side_effect"`
	RequiresConfirmation bool            `json:"requires_confirmation"`
	Outcome              string          `json:"outcome"`
	Code                 string          `json:"code"`
	Stage                string          `json:"stage"`
	Args                 json.RawMessage `json:"args"`
	Destination          string          `json:"destination,omitempty"`
	ResultBytes          int64           `json:"result_bytes"`
	DurationMS           float64         `json:"duration_ms"`
	Replay               bool            `json:"replay"`
	Parent               string          `json:"parent"`
	ApprovalID           string          `json:"approval_id"`
	DecidedBy            string          `json:"decided_by"`
}

// MaxAuditPage is the most entries in one answer.
const MaxAuditPage = 1000
