package e2e

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

// runApprovalScenarios runs what has to hold on both sizes. Each has a gateway of its own.
func runApprovalScenarios(t *testing.T, size approvalSize) {
	for name, scenario := range map[string]func(*testing.T, approvalSize){
		"a person decides":                     approvalDecisions,
		"a call is repeated":                   approvalRepeats,
		"things change before the yes":         approvalAuthority,
		"kill -9 while pending runs it once":   approvalKilledWhilePending,
		"kill -9 during dispatch is unknown":   approvalKilledDuringDispatch,
		"a backend that is down is waited for": approvalBackendDown,
		"arguments and results are erased":     approvalErasure,
		"Temporal is told only ids and states": approvalSecrecy,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, size)
		})
	}
}

func TestApprovalsOnOneMachine(t *testing.T) {
	t.Parallel()
	runApprovalScenarios(t, approvalOneMachine)
}

func TestDeletingTemporalsFileWakesOpenApprovals(t *testing.T) {
	t.Parallel()
	r := approvalOneMachine(t)
	approvalsOutliveTemporal(t, r, func() {
		r.crash()
		for _, file := range approvalEmbedded(r.Data).files(t) {
			require.NoError(t, os.Remove(file))
		}
		r.boot()
	})
}

// approvalOneMachine is SQLite and the embedded Temporal.
func approvalOneMachine(t *testing.T) *approvalRig {
	g := gateway.New(t, "")
	return &approvalRig{Gateway: g, t: t, temporal: approvalEmbedded(g.Data)}
}

// approvalEmbedded is a data directory. Its Temporal lets no other process
// connect, so its files are read instead.
type approvalEmbedded string

func (dir approvalEmbedded) files(t *testing.T) []string {
	files, err := filepath.Glob(filepath.Join(string(dir), "temporal.db*"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	return files
}

func (dir approvalEmbedded) stored(t *testing.T) (all []byte) {
	for _, file := range dir.files(t) {
		content, err := os.ReadFile(file)
		require.NoError(t, err)
		all = append(all, content...)
	}
	return all
}

// keywords reads a copy, so as to take none of Temporal's locks. A copy that is
// too early or torn finds nothing.
func (dir approvalEmbedded) keywords(t *testing.T, workflowID string) (values []string) {
	copies := t.TempDir()
	defer os.RemoveAll(copies)
	for _, name := range []string{"temporal.db", "temporal.db-wal"} {
		if content, err := os.ReadFile(filepath.Join(string(dir), name)); err == nil {
			require.NoError(t, os.WriteFile(filepath.Join(copies, name), content, 0o600))
		}
	}
	db, err := sql.Open("sqlite", filepath.Join(copies, "temporal.db")+"?_pragma=synchronous(off)")
	require.NoError(t, err)
	defer db.Close()
	const query = "SELECT search_attributes FROM executions_visibility WHERE workflow_id = ? ORDER BY start_time DESC"
	var attributes string
	if err := db.QueryRowContext(t.Context(), query, workflowID).Scan(&attributes); err != nil {
		return nil
	}
	for _, value := range gjson.Parse(attributes).Map() {
		values = append(values, value.String())
	}
	return values
}
