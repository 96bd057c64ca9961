package e2e

import (
	"encoding/json"
	"iter"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tmaxmax/go-sse"

	"github.com/gatehouse/gatehouse/internal/api"
)

// adminEvents is an open stream of /api/v1/events.
type adminEvents struct {
	t       *testing.T
	request *http.Request
	read    func() (sse.Event, error, bool)
}

func (c adminClient) follow() adminEvents {
	c.t.Helper()
	request := c.request(adminCall{operation: "followEvents"})
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	read, stop := iter.Pull2(sse.Read(response.Body, nil))
	c.t.Cleanup(func() {
		stop()
		_ = response.Body.Close()
	})
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	return adminEvents{c.t, request, read}
}

func (e adminEvents) next() (waiting api.Waiting) {
	e.t.Helper()
	event, err, _ := e.read()
	require.NoError(e.t, err)
	require.Equal(e.t, "approvals", event.Type)
	require.NoError(e.t, json.Unmarshal([]byte(event.Data), &waiting))
	return waiting
}

// requireEnd requires that the server ends the stream, with no further event.
func (e adminEvents) requireEnd() {
	e.t.Helper()
	event, _, _ := e.read()
	require.Empty(e.t, event.Data)
	require.NoError(e.t, e.request.Context().Err(), "the stream stayed open")
}

func TestEventsFollowTheApprovalsUntilTheCredentialEnds(t *testing.T) {
	t.Parallel()
	r := startAdminRig(t)
	token, link := r.Token("--kind", "person", "--person", "lead"), r.owner.link("sam")
	approver, asker := r.stranger.bearing(token.Token).follow(), r.signIn(link.URL).withCookie.follow()
	bystander, foreign := r.as("kim").follow(), r.as("ada", "--workspace", "other").follow()
	for _, events := range []adminEvents{approver, asker, bystander, foreign} {
		require.Equal(t, api.Waiting{Newest: []api.Approval{}}, events.next())
	}

	agent := r.agent("--person", "sam", "--profile", "led")
	id := agent.hold("shop_refund", agent.order)
	for pending, events := range []adminEvents{asker, approver} {
		waiting := events.next()
		require.Equal(t, []int{1, pending}, []int{waiting.Open, waiting.Pending})
		require.Equal(t, []string{id}, adminIDs(waiting.Newest))
	}
	r.MustRun("approvals", "deny", id)
	require.Zero(t, approver.next().Open)
	require.Zero(t, asker.next().Open)

	r.MustRun("token", "revoke", token.ID)
	r.MustRun("token", "revoke", link.ID)
	agent.hold("shop_refund", agent.with(`"later":1`))
	approver.requireEnd()
	asker.requireEnd()

	r.MustRun("drain")
	bystander.requireEnd()
	foreign.requireEnd()
}
