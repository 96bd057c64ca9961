package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// pageOfThread is the answer of thread_read.
type pageOfThread struct {
	Records []struct {
		Seq         int64
		Text, State string
		ApprovalID  string `json:"approval_id"`
	}
	Cursor  string
	HasMore bool `json:"has_more"`
}

func readPageOfThread(t *testing.T, client *mcpclient.Raw, arguments string) (page pageOfThread) {
	t.Helper()
	require.NoError(t, json.Unmarshal(client.For(t).Call("thread_read", arguments).OK().StructuredContent, &page))
	return page
}

func (p pageOfThread) texts() (texts []string) {
	for _, record := range p.Records {
		texts = append(texts, record.Text)
	}
	return texts
}

func TestEachBindingHasAThreadOfItsOwn(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, upstream.Destructive("refund", upstream.Echo))
	g, client := startBehind(t, server, "approvals: {wait: 0s}\n")
	note := func(t *testing.T, text, key string) *mcpclient.Reply {
		return client.For(t).Call("thread_message", fmt.Sprintf(`{"text":%q,"operation_key":%q}`, text, key))
	}
	for i, text := range []string{"a", "b", "c"} {
		require.JSONEq(t, fmt.Sprintf(`{"seq":%d}`, i+1), note(t, text, text).Text())
	}

	t.Run("a note needs a key, and is added once under it", func(t *testing.T) {
		require.JSONEq(t, `{"seq":2}`, note(t, "b", "b").Text())
		note(t, "other", "b").Fails(verb.Conflict)
		require.Equal(t, "operation_key", client.For(t).Call("thread_message", `{"text":"d"}`).Fails(verb.InvalidArguments).Field)
		require.Equal(t, []string{"a", "b", "c"}, readPageOfThread(t, client, `{}`).texts())
	})
	t.Run("a cursor pages through it, and at the end finds what comes later", func(t *testing.T) {
		after := func(page pageOfThread) pageOfThread {
			return readPageOfThread(t, client, fmt.Sprintf(`{"limit":2,"cursor":%q}`, page.Cursor))
		}
		first := readPageOfThread(t, client, `{"limit":2}`)
		second := after(first)
		third := after(second)
		require.Equal(t, [][]string{{"a", "b"}, {"c"}, nil}, [][]string{first.texts(), second.texts(), third.texts()})
		require.Equal(t, []bool{true, false, false}, []bool{first.HasMore, second.HasMore, third.HasMore})

		note(t, "d", "d").OK()
		require.Equal(t, []string{"d"}, after(third).texts())
		require.Equal(t, "cursor", client.For(t).Call("thread_read", `{"cursor":"nonsense"}`).Fails(verb.InvalidArguments).Field)
	})
	t.Run("no work starts because of a note", func(t *testing.T) {
		require.Empty(t, g.For(t).Approvals())
		require.Empty(t, server.Requests("tools/call"))
		var others int
		require.NoError(t, openSQLiteOf(t, g).QueryRow(`SELECT count(*) FROM skill_executions WHERE verb NOT LIKE 'thread.%'`).Scan(&others))
		require.Zero(t, others)
	})
	t.Run("another binding's thread has only its own approval's filing and outcome", func(t *testing.T) {
		other := g.For(t).Client()
		id := other.Call("shop_refund", `{}`).Fails(verb.ApprovalPending).ApprovalID
		g.For(t).MustRun("approvals", "deny", id)
		var posted []string
		testkit.Await(t, "the outcome", func() bool {
			posted = nil
			for _, record := range readPageOfThread(t, other, `{}`).Records {
				posted = append(posted, record.ApprovalID+" "+record.State)
			}
			return len(posted) > 1
		})
		require.Equal(t, []string{id + " pending", id + " denied"}, posted)
	})
}
