package gateway

import (
	"encoding/json"
	"time"
)

// These are the commands' --json reports. They are declared apart from the
// product's own types, so that renaming a field there fails a test.

// Status is the report of `status`.
type Status struct {
	URL     string `json:"url"`
	Ready   bool   `json:"ready"`
	Epoch   int64  `json:"epoch"`
	Version string `json:"version"`
}

// Token is the report of `token create`.
type Token struct {
	ID        string    `json:"id"`
	Token     string    `json:"token"`
	Thread    string    `json:"thread"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Verb is a row of `verbs`.
type Verb struct {
	Name       string `json:"name"`
	Tool       string `json:"tool"`
	SideEffect string `json:"side_effect"`
	Held       bool   `json:"held"`
}

// Approval is a row of `approvals list`. Only `approvals show` gives Proposal.
type Approval struct {
	ID         string          `json:"id"`
	Kind       string          `json:"kind"`
	State      string          `json:"state"`
	Verb       string          `json:"verb"`
	Digest     string          `json:"digest"`
	ExpiresAt  time.Time       `json:"expires_at"`
	DecidedBy  string          `json:"decided_by"`
	DecidedAt  time.Time       `json:"decided_at"`
	DecidedVia string          `json:"decided_via"`
	Proposal   json.RawMessage `json:"proposal"`
}

// AuditEntry is a row of `audit list`.
type AuditEntry struct {
	ID         string          `json:"id"`
	At         time.Time       `json:"at"`
	Person     string          `json:"person"`
	Thread     string          `json:"thread"`
	Verb       string          `json:"verb"`
	AuditSlug  string          `json:"audit_slug"`
	Outcome    string          `json:"outcome"`
	Code       string          `json:"code"`
	Args       json.RawMessage `json:"args"`
	DurationMS float64         `json:"duration_ms"`
	Parent     string          `json:"parent"`
	ApprovalID string          `json:"approval_id"`
	DecidedBy  string          `json:"decided_by"`
}
