package api

// ExecutionTree is what happened around one execution.
type ExecutionTree struct {
	Entries   []AuditEntry `json:"entries" jsonschema:"Its ancestors, their descendants, and the calls that share its approval, oldest first."`
	Approvals []Approval   `json:"approvals" jsonschema:"Those that the entries waited on."`
	Truncated bool         `json:"truncated" jsonschema:"Whether the tree has more entries than one answer holds."`
}
