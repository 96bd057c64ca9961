//go:build tools

package e2e

import (
	"fmt"
	"log/slog"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
	"google.golang.org/protobuf/proto"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// clusterTemporal is an outside Temporal, which several gateways can share.
type clusterTemporal struct {
	server *testkit.TemporalServer
	client.Client
}

func startClusterTemporal(t *testing.T) *clusterTemporal {
	server := testkit.Temporal(t)
	c, err := client.Dial(client.Options{HostPort: server.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	require.NoError(t, err)
	t.Cleanup(c.Close)
	return &clusterTemporal{server, c}
}

func (c *clusterTemporal) setting() string {
	return fmt.Sprintf("temporal: {address: %q}\n", c.server.Address)
}

// list is the workflows that match a query, newest first.
func (c *clusterTemporal) list(t *testing.T, query string) []*workflow.WorkflowExecutionInfo {
	t.Helper()
	page, err := c.ListWorkflow(testkit.Context(t), &workflowservice.ListWorkflowExecutionsRequest{Query: query})
	require.NoError(t, err)
	require.Empty(t, page.NextPageToken)
	return page.Executions
}

func (c *clusterTemporal) history(t *testing.T, workflowID, runID string) (events []*history.HistoryEvent) {
	t.Helper()
	for all := c.GetWorkflowHistory(testkit.Context(t), workflowID, runID, false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		require.NoError(t, err)
		events = append(events, event)
	}
	return events
}

func (c *clusterTemporal) keywords(t *testing.T, workflowID string) (values []string) {
	runs := c.list(t, fmt.Sprintf("WorkflowId = %q", workflowID))
	if len(runs) == 0 {
		return nil
	}
	for _, payload := range runs[0].GetSearchAttributes().GetIndexedFields() {
		values = append(values, gjson.ParseBytes(payload.Data).String())
	}
	return values
}

func (c *clusterTemporal) stored(t *testing.T) (all []byte) {
	for _, run := range c.list(t, "") {
		encoded, err := proto.Marshal(&history.History{Events: c.history(t, run.Execution.WorkflowId, run.Execution.RunId)})
		require.NoError(t, err)
		all = append(all, encoded...)
	}
	return all
}

// clusterRig is a server and a worker on PostgreSQL and an outside Temporal.
type clusterRig struct {
	*approvalRig
	outside  *clusterTemporal
	database string
}

func newClusterRig(t *testing.T, temporal *clusterTemporal) *clusterRig {
	database := testkit.Postgres(t)
	host := fmt.Sprintf("database: %q\n", database) + temporal.setting()
	return &clusterRig{&approvalRig{Gateway: gateway.New(t, ""), t: t, temporal: temporal, host: host, apart: true}, temporal, database}
}

// startShop starts the cluster with a shop of these tools, and a refund that echoes.
func (c *clusterRig) startShop(tools ...upstream.Tool) {
	c.t.Helper()
	shop := upstream.New(c.t, append(tools, upstream.Destructive("refund", upstream.Echo))...)
	c.start(shop, approvalShop(shop))
}

// replica starts a further server with the same settings and these NAME=value variables.
func (c *clusterRig) replica(env ...string) *approvalRig {
	c.t.Helper()
	settings, err := os.ReadFile(c.SettingsPath())
	require.NoError(c.t, err)
	replica := *c.approvalRig
	replica.Gateway = gateway.New(c.t, string(settings))
	replica.Env = append(replica.Env, env...)
	replica.serve()
	return &replica
}

// sql runs a statement on the cluster's database, and returns how many rows it touched or found.
func (c *clusterRig) sql(statement string, args ...any) int64 {
	c.t.Helper()
	ctx := testkit.Context(c.t)
	conn, err := pgx.Connect(ctx, c.database)
	require.NoError(c.t, err)
	defer conn.Close(ctx)
	tag, err := conn.Exec(ctx, statement, args...)
	require.NoError(c.t, err)
	return tag.RowsAffected()
}
