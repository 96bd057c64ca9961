package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestTheAdminAPIIsAsDescribed(t *testing.T) {
	t.Parallel()
	r := startAdminRig(t)
	description, scene := r.stranger.description, r.scene()

	r.run("what is not as described is noticed", func(t *testing.T, r *adminRig) {
		answer := r.owner.me()
		for _, body := range []string{`null`, `{"person":"owner"}`, strings.Replace(answer.body, `{`, `{"extra":1,`, 1), strings.Replace(answer.body, `true`, `"yes"`, 1)} {
			answer.body = body
			require.Error(t, description.checkAnswer("showMe", answer), body)
		}
	})
	r.run("an empty list is a list", func(_ *testing.T, r *adminRig) {
		other := r.as("owner", "--workspace", "other")
		for _, operation := range []string{"listApprovals", "followEvents", "chartAudit", "listUpstreams", "listSessions", "listEngines"} {
			other.do(adminCall{operation: operation}).is(http.StatusOK)
		}
		other.do(adminCall{operation: "listAudit", query: "person=nobody"}).is(http.StatusOK)
		other.do(adminCall{operation: "listVerbs", query: "profile=research"}).is(http.StatusOK)
	})
	r.run("each operation is for whom it says", func(t *testing.T, r *adminRig) {
		refused := map[string]adminClient{
			"For operators.":                      r.as("ada"),
			"For the role admin and above.":       r.as("lead"),
			"For the role member and above.":      r.as("guest"),
			"For the role allowlisted and above.": r.as("nemo"),
		}
		for _, call := range scene.calls {
			if !description.needsCredential(call.operation) {
				continue
			}
			r.stranger.do(call).fails(http.StatusUnauthorized, verb.AuthorityLost)
			if audience := description.routes[call.operation].Operation.Description; audience != "For anyone with a credential." {
				require.Contains(t, refused, audience)
				refused[audience].do(call).fails(http.StatusForbidden, verb.RoleDenied)
			}
		}
	})
	r.run("an id that names nothing", func(_ *testing.T, r *adminRig) {
		for _, call := range scene.calls {
			if call.id != "" {
				for _, call.id = range []string{"nothing", "%00", "%FF"} {
					r.owner.do(call).fails(http.StatusNotFound, verb.NotFound)
				}
			}
		}
	})
	r.run("a bad parameter is named", func(t *testing.T, r *adminRig) {
		for operation, queries := range map[string][]string{
			"listApprovals":  {"state=pending,late", "order=up", "limit=0", "limit=1001", "after=%00", "after=zzz"},
			"listAudit":      {"outcome=fine", "since=today", "until=1", "limit=many", "person=%FF", "before=zzz", "outcom=denied", "outcome=ok&outcome=denied"},
			"chartAudit":     {"outcome=fine"},
			"listSessions":   {"state=ajar", "status=busy", "presentation=door", "definition=No%20Name", "parent=zzz", "cursor=ses_none", "limit=201"},
			"readTranscript": {"after=-1", "after=first", "limit=0", "wait=long"},
			"showWork":       {"wait=long"},
			"exportAudit":    {"format=xml", "since=today", "since=2026-02-01T00:00:00Z&until=2026-01-01T00:00:00Z"},
		} {
			for _, query := range queries {
				name, _, _ := strings.Cut(query, "=")
				require.Equal(t, name, r.owner.do(adminCall{operation: operation, id: "any", query: query}).fails(http.StatusBadRequest, verb.InvalidArguments).Field)
			}
		}
	})
	r.run("a body that the description refuses is refused", func(t *testing.T, r *adminRig) {
		before := r.state()
		for _, call := range scene.calls {
			if call.body == nil {
				continue
			}
			valid := jsonTextOf(t, call.body)
			for _, call.body = range []string{`{"surplus":1,` + valid[1:], `[]`, valid[:len(valid)-1]} {
				require.Error(t, description.checkRequest(call, r.owner.request(call)), "%+v", call)
				r.owner.do(call).fails(http.StatusBadRequest, verb.InvalidArguments)
			}
			call.body = valid + `{}`
			r.owner.do(call).fails(http.StatusBadRequest, verb.InvalidArguments)
		}
		r.owner.do(adminCall{operation: "createToken", body: api.NewToken{Label: strings.Repeat("x", 3<<20+4096)}}).fails(http.StatusRequestEntityTooLarge, verb.LimitExceeded)
		require.Equal(t, before, r.state())
	})
	r.run("a body is required where it has a required member", func(t *testing.T, r *adminRig) {
		for operation, required := range map[string]bool{"resolve": true, "call": true, "signIn": true, "approve": false, "createToken": false} {
			require.Equal(t, required, description.routes[operation].Operation.RequestBody.Value.Required, operation)
		}
	})
	// This comes last, since it drains the gateway.
	r.run("every operation succeeds", func(t *testing.T, r *adminRig) {
		browser := r.signIn(r.owner.link("").URL).withKey
		for _, call := range scene.calls {
			description.requireRequest(t, call, browser.request(call))
			browser.do(call).is(http.StatusOK)
		}
	})
}
