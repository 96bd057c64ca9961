package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/model"
)

func TestTheChartCountsTheCallsThatTheListWouldShow(t *testing.T) {
	t.Parallel()
	g := gatewayWithTrail(t, "people: {ada: {role: member}}", 120, func(i int, row *model.Execution) {
		if row.Outcome = []model.Outcome{"ok", "ok", "ok", "denied", "denied", "error"}[i%6]; i < 6 {
			row.Person = "ada"
		}
	})
	owner, ada := personTokenOf(g, "owner"), personTokenOf(g, "ada")
	totals := func(token, query string) (sums [3]int64) {
		status, _, chart, err := download(t, g.URL+"/api/v1/audit/chart?"+query, token)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, status, chart)
		require.Equal(t, `[40,false]`, gjson.Get(chart, "[buckets.#,capped]").Raw)
		for _, bucket := range gjson.Get(chart, "buckets").Array() {
			for i, name := range []string{"calls", "refusals", "errors"} {
				sums[i] += bucket.Get(name).Int()
			}
		}
		return sums
	}
	require.Equal(t, [3]int64{120, 40, 20}, totals(owner, ""), "making the tokens was a change, not a call")
	require.Equal(t, [3]int64{38, 38, 0}, totals(owner, "person=bob&outcome=denied"))
	require.Equal(t, [3]int64{}, totals(owner, "verb=absent"))
	require.Equal(t, [3]int64{6, 2, 1}, totals(ada, ""))
	status, _, _, _ := download(t, g.URL+"/api/v1/audit/chart?person=bob", ada)
	require.Equal(t, http.StatusForbidden, status)
}

func TestRetentionPrunesOldEntriesButNotOpenOnes(t *testing.T) {
	t.Parallel()
	g := gatewayWithTrail(t, "audit: {retention: 90d}", 1000, func(i int, row *model.Execution) {
		if i == 0 {
			row.Outcome = model.OutcomeUnknown
		}
	})
	g.Token()
	testkit.Await(t, "the old entries to go", func() bool { return len(g.Audit("--verb", "old.call")) == 1 })
	require.Equal(t, "unknown", g.Audit("--verb", "old.call")[0].Outcome)
	require.Len(t, g.Audit("--verb", "token.create"), 1)
}
