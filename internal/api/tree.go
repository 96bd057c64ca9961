package api

// ExecutionTree is what happened around one execution.
type ExecutionTree struct {
	Entries   []AuditEntry `json:"entries" jsonschema:"Its ancestors, their descendants, and the calls that share its approval, oldest first."`
	Approvals []Approval   `json:"approvals" jsonschema:"Those that the entries waited on."`
	Session   *SessionLink `json:"session,omitempty" jsonschema:"The session in which the entry happened, if there is one that you can see."`
	Truncated bool         `json:"truncated" jsonschema:"Whether the tree has more entries than one answer holds."`
}
