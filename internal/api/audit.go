package api

import (
	"encoding/json"
	"time"

	"github.com/gatehouse/gatehouse/model"
)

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

// DescribeExecution is an audit row as the admin API shows it.
func DescribeExecution(row *model.Execution) AuditEntry {
	return AuditEntry{
		ID: row.ID, Kind: string(row.Kind), At: row.At, Person: row.Person, Thread: row.Thread, Binding: row.Binding, Via: row.Via,
		Verb: row.Verb, AuditSlug: row.AuditSlug, SideEffect: row.SideEffect, RequiresConfirmation: row.RequiresConfirmation,
		Outcome: string(row.Outcome), Code: row.Code, Stage: row.Stage, Args: json.RawMessage(row.Args), Destination: row.Destination,
		ResultBytes: row.ResultBytes, DurationMS: float64(row.DurationUS) / 1000, Replay: row.Replay,
		Parent: row.Parent, ApprovalID: row.ApprovalID, DecidedBy: row.DecidedBy,
	}
}
