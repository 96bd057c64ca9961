package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/notify"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

const (
	notifySecret = "whsec_bWFya2VyLW9mLXRoZS1zaWduaW5nLXNlY3JldA=="
	notifyPath   = "/marker-of-the-path?key=marker-of-the-query"
)

// notifyReceiver is a webhook that verifies each request, and answers with status.
type notifyReceiver struct {
	t      *testing.T
	status atomic.Int32
	events chan notify.Event
	// settings is its item in a notify list.
	settings string
}

func newNotifyReceiver(t *testing.T, status int32) *notifyReceiver {
	verifier, err := standardwebhooks.NewWebhook(notifySecret)
	require.NoError(t, err)
	hook := &notifyReceiver{t: t, events: make(chan notify.Event, 100)}
	hook.status.Store(status)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(int(hook.status.Load()))
		body, _ := io.ReadAll(r.Body)
		var event notify.Event
		assert.NoError(t, verifier.Verify(body, r.Header))
		assert.NoError(t, json.Unmarshal(body, &event))
		assert.Equal(t, event.ID, r.Header.Get("webhook-id"))
		assert.NotContains(t, string(body), "marker")
		hook.events <- event
	}))
	t.Cleanup(server.Close)
	hook.settings = fmt.Sprintf("{webhook: %q, secret: %q}", server.URL+notifyPath, notifySecret)
	return hook
}

// gets waits for the next request, which has to be this event of this approval.
func (hook *notifyReceiver) gets(eventType notify.EventType, id string) notify.Event {
	hook.t.Helper()
	event := testkit.Receive(hook.t, string(eventType), hook.events)
	require.Equal(hook.t, []string{string(eventType), id}, []string{string(event.Type), event.ApprovalID})
	return event
}

func notifySettings(shop *upstream.Server, ttl string, notifiers ...string) string {
	return fmt.Sprintf("upstreams: {shop: {mcp: %s}}\napprovals: {wait: 0s, policies: {default: {ttl: %s, notify: [%s]}}}\n", shop.OverHTTP(), ttl, strings.Join(notifiers, ", "))
}

func TestNotifiersHearOfARequestAReminderAndAnUnknownOutcome(t *testing.T) {
	t.Parallel()
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo), upstream.Destructive("lose", upstream.Drop))
	hook, refusing := newNotifyReceiver(t, 503), newNotifyReceiver(t, 404)
	r := approvalOneMachine(t).start(shop, notifySettings(shop, "1h", hook.settings, refusing.settings, "{command: [sh, -c, 'cat >> events']}"))
	agent := r.agent()
	id := agent.hold("shop_lose", agent.with(`"note":"marker-of-an-argument"`))

	event, approval := hook.gets(notify.Requested, id), r.Approval(id)
	hook.status.Store(204)
	require.Equal(t, event, hook.gets(notify.Requested, id), "a retry is the same message")
	require.Equal(t, notify.Event{
		ID: event.ID, Type: notify.Requested, Timestamp: approval.ExpiresAt.Add(-time.Hour).UTC(), ApprovalID: id, Workspace: "default", Kind: "call",
		Verb: "shop.lose", Person: "owner", Thread: agent.token.Thread, Digest: approval.Digest, ExpiresAt: approval.ExpiresAt.UTC(),
		URL: r.URL + "/approvals/" + id, Text: event.Describe(),
	}, event)
	refusing.gets(notify.Requested, id)
	testkit.Await(t, "the command to run", func() bool {
		events, _ := os.ReadFile(filepath.Join(r.Data, "events"))
		return strings.Contains(string(events), event.URL)
	})
	r.approve(id)
	hook.gets(notify.Unknown, id)
	refusing.gets(notify.Unknown, id)

	r.reload("public_url: https://gate.example.com/\n" + notifySettings(shop, "12s", hook.settings))
	brief := agent.hold("shop_refund", agent.order)
	require.Equal(t, "https://gate.example.com/approvals/"+brief, hook.gets(notify.Requested, brief).URL)
	reminder := hook.gets(notify.Reminder, brief)
	require.WithinRange(t, reminder.Timestamp, reminder.ExpiresAt.Add(-3*time.Second), reminder.ExpiresAt)
	agent.ends(brief, "expired")
	require.Empty(t, hook.events)
	require.Empty(t, refusing.events)

	log, stored := r.Log(), string(r.temporal.stored(t))
	require.Regexp(t, "will be tried again.*notifier 1 of the policy default: the webhook answered HTTP 503", log)
	require.Regexp(t, "is given up.*notifier 2 of the policy default: the webhook answered HTTP 404", log)
	for _, text := range []string{"the webhook answered HTTP 503", "Waits for a person to decide on `shop.refund`", "Waits for its next round"} {
		require.True(t, strings.Contains(stored, text), "Temporal lacks %q", text)
	}
	for _, secret := range []string{"marker-of", notifySecret} {
		require.False(t, strings.Contains(log+stored, secret), "the log or Temporal has %q", secret)
	}
}

func TestANewTemporalAndAReloadSendOnlyWhatIsUnsent(t *testing.T) {
	t.Parallel()
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo))
	healthy, failing, replacement := newNotifyReceiver(t, 200), newNotifyReceiver(t, 500), newNotifyReceiver(t, 200)
	r := approvalOneMachine(t).start(shop, notifySettings(shop, "1h", healthy.settings, failing.settings))
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	healthy.gets(notify.Requested, id)
	first := failing.gets(notify.Requested, id)

	require.Zero(t, r.Terminate())
	for _, file := range approvalEmbedded(r.Data).files(t) {
		require.NoError(t, os.Remove(file))
	}
	for len(failing.events) > 0 {
		<-failing.events
	}
	r.boot()
	require.Equal(t, first.ID, failing.gets(notify.Requested, id).ID)

	r.reload(notifySettings(shop, "1h", replacement.settings, healthy.settings))
	replacement.gets(notify.Requested, id)
	r.approve(id)
	r.awaitWorkflow(id, "applied")
	require.Empty(t, healthy.events)
	require.Empty(t, replacement.events)
}

func TestHangingNotifiersDelayNeitherTheEffectNorAStop(t *testing.T) {
	t.Parallel()
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Echo))
	const slots = 64
	var hanging []string
	for i := range slots + 2 {
		hanging = append(hanging, fmt.Sprintf("{command: [sh, -c, 'echo %d >> started; exec sleep 600']}", i))
	}
	r := approvalOneMachine(t).start(shop, notifySettings(shop, "1h", hanging...))
	agent := r.agent()
	id := agent.hold("shop_refund", agent.order)
	testkit.Await(t, "every slot to be taken", func() bool {
		started, _ := os.ReadFile(filepath.Join(r.Data, "started"))
		return strings.Count(string(started), "\n") >= slots
	})

	r.approve(id)
	agent.ends(id, "applied")
	require.Zero(t, r.Terminate())
	require.NotContains(t, r.Log(), "killed at its time limit", "something waited for a notifier")
}
