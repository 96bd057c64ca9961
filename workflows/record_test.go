//go:build tools

package workflows_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/temporalproto"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

var record = flag.Bool("record", false, "store in testdata each history that it lacks")

const recordingSettings = `
temporal: {address: %q}
upstreams: {shop: {mcp: %s}}
profiles:
  brief: {verbs: ["*"], approve: ["@destructive"], policy: brief}
  notified: {verbs: ["*"], approve: ["@destructive"], policy: notified}
approvals:
  wait: 0s
  policies:
    brief: {ttl: 3s}
    notified: {ttl: 12s, notify: [{command: ["true"]}, {command: ["false"]}]}
`

const sessionSettings = `
temporal: {address: %q}
engines: {sh: {driver: command, command: [sh]}}
profiles: {default: {verbs: ["*"], engines: [sh]}}
`

// With -record, this is also where testdata comes from. It never replaces a
// history: to record a changed workflow, first rename the old files.
func TestTheHistoriesOfRealRunsReplay(t *testing.T) {
	r := newRecorder(t)
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo), upstream.Destructive("hang", upstream.NewGate().Hold(upstream.Echo)))
	g := gateway.Start(t, fmt.Sprintf(recordingSettings, r.address, shop.OverHTTP()))
	g.AwaitVerbs("shop.refund")

	approvals := map[string]string{}
	hold := func(name, tool string) string {
		id := g.Client().Call(tool, `{}`).Fails(verb.ApprovalPending).ApprovalID
		approvals[name] = id
		r.awaitEvents("approval/"+id, enums.EVENT_TYPE_TIMER_STARTED, 1)
		return id
	}
	approvals["expired"] = g.Client("--profile", "brief").Call("shop_refund", `{}`).Failure().ApprovalID
	notified := g.Client("--profile", "notified")
	approvals["reminded"] = notified.Call("shop_refund", `{}`).Failure().ApprovalID
	r.awaitFailingActivity("approval/"+approvals["reminded"], "notifier 2 of the policy notified: the command ended with exit status 1")
	approvals["notified"] = notified.Call("shop_refund", `{"n":2}`).Failure().ApprovalID
	r.awaitEvents("approval/"+approvals["notified"], enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, 1)
	g.MustRun("approvals", "approve", approvals["notified"])
	g.AwaitApproval(approvals["reminded"], "expired")

	g.MustRun("approvals", "deny", hold("denied", "shop_refund"))
	g.MustRun("approvals", "approve", hold("applied", "shop_refund"))
	g.AwaitApproval(approvals["applied"], "applied")

	retried := hold("backend-down", "shop_refund")
	shop.Stop()
	g.MustRun("approvals", "approve", retried)
	r.awaitEvents("approval/"+retried, enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, 2)
	shop.Start()
	g.AwaitApproval(retried, "applied")

	killed := hold("killed-and-resolved", "shop_hang")
	g.MustRun("approvals", "approve", killed)
	shop.AwaitCalls("hang", 1)
	g.Restart()
	r.awaitEvents("approval/"+killed, enums.EVENT_TYPE_UPSERT_WORKFLOW_SEARCH_ATTRIBUTES, 3) // pending, approved, unknown
	g.MustRun("approvals", "resolve", killed, "--applied")

	for name, id := range approvals {
		r.keep("approval-"+name, r.awaitEvents("approval/"+id, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED, 1))
	}
	r.keep("approval-pending", r.events("approval/"+hold("pending", "shop_refund")))

	found, err := r.temporal.ListWorkflow(testkit.Context(t), &workflowservice.ListWorkflowExecutionsRequest{Query: `GatehouseKind = "housekeeping"`})
	require.NoError(t, err)
	require.Len(t, found.Executions, 1)
	r.keep("housekeeping", r.awaitEvents(found.Executions[0].Execution.WorkflowId, enums.EVENT_TYPE_TIMER_STARTED, 2))
}

func TestTheHistoriesOfRealSessionsReplay(t *testing.T) {
	r := newRecorder(t)
	g := gateway.Start(t, fmt.Sprintf(sessionSettings, r.address))
	agent := g.Client()
	const sh = `{"definition":"sh"}`

	ended := map[string]string{
		"run":       agent.RunWork(sh, "true").Session,
		"wall-time": agent.RunWork(`{"definition":"sh","budgets":{"wall_ms":500}}`, "sleep 600").Session,
	}
	idle := agent.OpenSession(sh).Session
	agent.Answer(agent.SendWork(idle, "true"))
	r.keep("session-idle", r.awaitEvents("session/"+idle, enums.EVENT_TYPE_MARKER_RECORDED, 2))
	for _, id := range ended {
		r.awaitEvents("session/"+id, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED, 1)
	}

	killed := agent.RunWork(sh, "sleep 600")
	testkit.Await(t, "the work to start", func() bool { return agent.Work(killed.Work).State == model.WorkRunning })
	r.keep("session-running", r.events("session/"+killed.Session))
	g.Restart()
	ended["killed"] = killed.Session
	for name, id := range ended {
		r.keep("session-"+name, r.awaitEvents("session/"+id, enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED, 1))
	}
}

type recorder struct {
	t        *testing.T
	address  string
	temporal client.Client
}

func newRecorder(t *testing.T) recorder {
	address := testkit.Temporal(t).Address
	temporal, err := client.Dial(client.Options{HostPort: address, Logger: quiet})
	require.NoError(t, err)
	t.Cleanup(temporal.Close)
	return recorder{t, address, temporal}
}

// events is a workflow's history, which is empty until it has started.
func (r recorder) events(workflowID string) (events []*history.HistoryEvent) {
	r.t.Helper()
	for all := r.temporal.GetWorkflowHistory(testkit.Context(r.t), workflowID, "", false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); all.HasNext(); {
		event, err := all.Next()
		if _, missing := errors.AsType[*serviceerror.NotFound](err); missing {
			return nil
		}
		require.NoError(r.t, err)
		events = append(events, event)
	}
	return events
}

// awaitEvents returns a history once it has count events of a type.
func (r recorder) awaitEvents(workflowID string, eventType enums.EventType, count int) (events []*history.HistoryEvent) {
	r.t.Helper()
	testkit.Await(r.t, fmt.Sprintf("%d of %s in %s", count, eventType, workflowID), func() bool {
		events = r.events(workflowID)
		found := 0
		for _, event := range events {
			if event.EventType == eventType {
				found++
			}
		}
		return found >= count
	})
	return events
}

// awaitFailingActivity waits until an operator would see this failure on a workflow's page.
func (r recorder) awaitFailingActivity(workflowID, message string) {
	r.t.Helper()
	r.awaitEvents(workflowID, enums.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, 1)
	testkit.Await(r.t, "a pending activity to say: "+message, func() bool {
		described, err := r.temporal.DescribeWorkflowExecution(testkit.Context(r.t), workflowID, "")
		require.NoError(r.t, err)
		for _, pending := range described.PendingActivities {
			if pending.GetLastFailure().GetMessage() == message {
				return true
			}
		}
		return false
	})
}

// keep replays a history, and stores it if that was asked for.
func (r recorder) keep(name string, events []*history.HistoryEvent) {
	r.t.Helper()
	file := filepath.Join("testdata", name+".json")
	if _, err := os.Stat(file); err == nil || !*record {
		file = filepath.Join(r.t.TempDir(), name+".json")
	}
	require.NoError(r.t, os.WriteFile(file, r.anonymous(events), 0o644))
	require.NoError(r.t, replay(file), name)
}

var identities = regexp.MustCompile(`"identity": "[^"]*"`)

// anonymous is a history as JSON, without the host's name, which is in the
// workers' identities and sticky task queues.
func (r recorder) anonymous(events []*history.HistoryEvent) []byte {
	r.t.Helper()
	for _, event := range events {
		if queue := event.GetWorkflowTaskScheduledEventAttributes().GetTaskQueue(); queue.GetKind() == enums.TASK_QUEUE_KIND_STICKY {
			queue.Name = "sticky"
		}
	}
	compact, err := temporalproto.CustomJSONMarshalOptions{}.Marshal(&history.History{Events: events})
	require.NoError(r.t, err)
	var indented bytes.Buffer
	require.NoError(r.t, json.Indent(&indented, compact, "", "  "))
	text := identities.ReplaceAllString(indented.String(), `"identity": "gatehouse"`) + "\n"

	host, err := os.Hostname()
	require.NoError(r.t, err)
	for _, local := range []string{"@" + host, `"` + host + ":", testkit.Root(r.t)} {
		require.False(r.t, strings.Contains(text, local), "a history has %s", local)
	}
	return []byte(text)
}
