//go:build tools

package testkit_test

import (
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

func TestEachPostgresDatabaseStartsEmpty(t *testing.T) {
	ctx := testkit.Context(t)
	for range 2 {
		conn, err := pgx.Connect(ctx, testkit.Postgres(t))
		require.NoError(t, err)
		_, err = conn.Exec(ctx, "CREATE TABLE notes (at timestamptz DEFAULT now())")
		require.NoError(t, err)
		require.NoError(t, conn.Close(ctx))
	}
}

func TestTemporalKeepsItsWorkflowsAcrossARestart(t *testing.T) {
	server := testkit.Temporal(t)
	server.Run("workflow", "start", "--type", "Waiting", "--task-queue", "unserved", "--workflow-id", "kept")
	server.Stop()
	server.Start()
	require.Contains(t, server.Run("workflow", "describe", "--workflow-id", "kept"), "Waiting")
}
