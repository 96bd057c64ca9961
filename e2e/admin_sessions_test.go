package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestSessionsInTheAdminAPI(t *testing.T) {
	t.Parallel()
	r := startAdminRig(t)
	sams := r.agent("--person", "sam", "--profile", "led")
	session := sams.OpenSession(`{"definition":"echo"}`).Session
	work := sams.SendWork(session, strings.Repeat("é", 500))
	sams.Answer(work)
	reads := []adminCall{
		{operation: "showSession", id: session}, {operation: "readTranscript", id: session}, {operation: "showScreen", id: session}, {operation: "showWork", id: work},
	}

	for person, sees := range map[string]bool{"ada": true, "sam": true, "kim": false} {
		r.run("what "+person+" reads", func(t *testing.T, r *adminRig) {
			client, status := r.as(person), http.StatusNotFound
			if sees {
				status = http.StatusOK
			}
			before := r.state()
			for _, call := range reads {
				client.do(call).is(status)
			}
			require.Equal(t, sees, strings.Contains(client.do(adminCall{operation: "listSessions"}).is(http.StatusOK).body, session))
			client.open("/sessions/" + session).is(status)
			require.Equal(t, sees, strings.Contains(client.open("/sessions").is(http.StatusOK).body, session))
			require.Equal(t, before, r.state(), "reading leaves no trace")
		})
	}
	r.run("a listed work has the start of its input", func(t *testing.T, r *adminRig) {
		require.Equal(t, strings.Repeat("é", 200)+"…", adminOK[api.SessionDetail](r.owner.do(reads[0])).Works[0].Excerpt)
	})
	r.run("a member stops their own agents' sessions, and no others", func(t *testing.T, r *adminRig) {
		own := sams.OpenSession(`{"definition":"echo"}`).Session
		for _, stop := range []adminCall{{operation: "cancelWork", id: work}, {operation: "closeSession", id: own}} {
			r.as("kim").do(stop).fails(http.StatusNotFound, verb.NotFound)
			r.as("sam").do(stop).is(http.StatusOK)
		}
		require.EqualValues(t, "closed", sams.Session(own).State)
	})
	r.run("each change is the admin's own audited call, and a key makes it once", func(t *testing.T, r *adminRig) {
		ada := r.as("ada")
		send := adminCall{operation: "sendWork", id: session, body: api.NewWork{Input: json.RawMessage(`"next"`), Keyed: api.Keyed{OperationKey: new("k")}}}
		sent := adminOK[api.Sent](ada.do(send))
		require.Equal(t, sent, adminOK[api.Sent](ada.do(send)))
		page := adminOK[api.Transcript](ada.do(adminCall{operation: "readTranscript", id: session, query: "after=3&limit=1&wait=true"}))
		require.Equal(t, []string{"ada", "next", sent.Work}, []string{page.Records[0].Author, page.Records[0].Text, page.Records[0].Work})
		require.Equal(t, "next", *adminOK[api.Work](ada.do(adminCall{operation: "showWork", id: sent.Work, query: "wait=true"})).Text)

		ada.do(adminCall{operation: "cancelWork", id: sent.Work}).is(http.StatusOK)
		ada.do(adminCall{operation: "closeSession", id: session}).is(http.StatusOK)
		send.body = api.NewWork{Input: json.RawMessage(`"late"`)}
		ada.do(send).fails(http.StatusConflict, verb.Conflict)
		var calls []string
		for _, entry := range adminOK[[]api.AuditEntry](ada.do(adminCall{operation: "listAudit", query: "person=ada"})) {
			if entry.Kind == "call" {
				calls = append(calls, fmt.Sprint(entry.Verb, " ", entry.Outcome == "ok", " ", entry.Replay))
			}
		}
		require.Equal(t, []string{"session.send false false", "session.close true false", "session.cancel true false", "session.send true true", "session.send true false"}, calls)
	})
}
