package console

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
)

func TestAChartStacksFromItsFloor(t *testing.T) {
	chart := NewChart(api.AuditChart{Calls: 12, Buckets: []api.AuditBucket{{Calls: 10, Refusals: 3, Errors: 1}, {}, {Calls: 2, Refusals: 2}}})
	require.Equal(t, []int{10, 5, 1}, []int{chart.Peak, chart.Refusals, chart.Errors})
	require.Equal(t, []Bar{
		{"10 calls, 3 refused, 1 failed", []BarPart{{"calls", 4, 6}, {"denied", 1, 3}, {"error", 0, 1}}},
		{"0 calls, 0 refused, 0 failed", nil},
		{"2 calls, 2 refused, 0 failed", []BarPart{{"denied", 8, 2}}},
	}, chart.Bars)
}

func TestAChartsRevisionFollowsItsCountsAndTheMinute(t *testing.T) {
	revision := func(errors, to int) string {
		return NewChart(api.AuditChart{Calls: 1, To: second(to), Buckets: []api.AuditBucket{{Calls: 1, Errors: errors}}}).Revision()
	}
	require.Equal(t, revision(0, 0), revision(0, 59))
	require.NotEqual(t, revision(0, 0), revision(0, 60))
	require.NotEqual(t, revision(0, 0), revision(1, 0))
}

func TestActivityLinksKeepTheFilters(t *testing.T) {
	page := Activity{Filter: url.Values{"verb": {"a&b"}}}
	require.Empty(t, page.Older())
	page.Next = "exe_1"
	require.Equal(t, "/activity?before=exe_1&verb=a%26b", page.Older())
	require.Equal(t, "/api/v1/audit/export?format=csv&verb=a%26b", page.Export("csv"))
	require.Equal(t, "/activity?verb=a%26b", page.First())
}
