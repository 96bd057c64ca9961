package mcpclient

import (
	"crypto/rand"
	"encoding/json"
	"fmt"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// Structured is the answer of a built-in verb that has to have succeeded.
func Structured[T any](reply *Reply) (answer T) {
	reply.t.Helper()
	require.NoError(reply.t, json.Unmarshal(reply.OK().StructuredContent, &answer))
	return answer
}

// Quote is text as a JSON string.
func Quote(text string) string {
	quoted, _ := verb.Encode(text) // strings always encode
	return string(quoted)
}

// CallOnce is Call under a new operation key.
func (c *Raw) CallOnce(tool, arguments string) *Reply {
	c.t.Helper()
	return c.CallWithKey(tool, arguments, rand.Text())
}

// OpenSession opens a session from a spec in JSON.
func (c *Raw) OpenSession(spec string) api.Session {
	c.t.Helper()
	return Structured[api.Session](c.CallOnce("session_open", `{"spec":`+spec+`}`))
}

// SendWork returns the id of a new work.
func (c *Raw) SendWork(session, input string) string {
	c.t.Helper()
	return Structured[api.Sent](c.CallOnce("session_send", fmt.Sprintf(`{"session":%q,"input":%s}`, session, Quote(input)))).Work
}

// RunWork opens a session, from a spec in JSON, for one work.
func (c *Raw) RunWork(spec, input string) api.Sent {
	c.t.Helper()
	return Structured[api.Sent](c.CallOnce("session_run", fmt.Sprintf(`{"spec":%s,"input":%s}`, spec, Quote(input))))
}

// Session is a session's snapshot.
func (c *Raw) Session(id string) api.Session {
	c.t.Helper()
	return Structured[api.Session](c.Call("session_get", fmt.Sprintf(`{"session":%q}`, id)))
}

// Work is a work's snapshot.
func (c *Raw) Work(id string) api.Work {
	c.t.Helper()
	return Structured[api.Work](c.Call("session_get", fmt.Sprintf(`{"work":%q}`, id)))
}

// AwaitWork returns a work once it has this status. It must not end before.
func (c *Raw) AwaitWork(id string, status api.WorkStatus) (work api.Work) {
	c.t.Helper()
	testkit.Await(c.t, fmt.Sprintf("%s to be %s", id, status), func() bool {
		work = Structured[api.Work](c.Call("session_await", fmt.Sprintf(`{"work":%q,"timeout_ms":1000}`, id)))
		return work.Status == status || work.Status == api.WorkReady
	})
	require.Equal(c.t, status, work.Status, "%s: %s", work.Outcome, work.Reason)
	return work
}

// Answer waits for a work that has to succeed, and returns its text.
func (c *Raw) Answer(id string) string {
	c.t.Helper()
	work := c.AwaitWork(id, api.WorkReady)
	require.Equal(c.t, model.WorkSucceeded, work.Outcome, work.Reason)
	return *work.Text
}
