package gateway_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/approvals"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/notify"
	"github.com/gatehouse/gatehouse/internal/testkit/inprocess"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/model"
)

func TestANotificationIsSentOnceAndOnlyWhileItHolds(t *testing.T) {
	shop := upstream.New(t, upstream.Destructive("refund", upstream.Count))
	const notifier = "{command: [sh, -c, 'cat >> events']}"
	a := &agent{t: t, Gateway: inprocess.Open(t, "upstreams: {shop: {mcp: "+shop.OverHTTP()+"}}\n"+
		"approvals: {wait: 0s, policies: {default: {notify: ["+notifier+", "+notifier+"]}}}")}
	a.id, a.token = inprocess.Token(t, a.Gateway, access.Admission{})
	id := a.call("shop.refund", "").ApprovalID
	unsent := func() []notify.Notification {
		unsent, err := a.Unsent(t.Context(), a.approval(id))
		require.NoError(t, err)
		return unsent
	}
	owed := unsent()
	require.Len(t, owed, 2, "a request and a reminder, for a notifier that is listed twice")

	for range 2 {
		require.NoError(t, a.Notify(t.Context(), id, owed[0], model.Now()))
	}
	require.Equal(t, owed[1:], unsent())
	_, err := a.Approvals.Decide(t.Context(), inprocess.Person(t, a.Gateway, config.Owner), id, approvals.Decision{})
	require.NoError(t, err)
	require.NoError(t, a.Notify(t.Context(), id, owed[1], model.Now()))
	require.Empty(t, unsent())

	events, err := os.ReadFile(filepath.Join(a.Settings.Dir, "events"))
	require.NoError(t, err)
	require.Equal(t, 1, strings.Count(string(events), "\n"))
	require.Contains(t, string(events), notify.Requested)
}
