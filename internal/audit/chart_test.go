package audit

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/model"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func ago(d time.Duration) time.Time { return noon.Add(-d) }

func TestAChartCountsEachCallInItsBucket(t *testing.T) {
	chart := chartOf([]model.CallMark{
		{At: ago(time.Microsecond), Outcome: model.OutcomeHeld},
		{At: ago(39 * time.Minute), Outcome: model.OutcomeError},
		{At: ago(39*time.Minute + time.Microsecond), Outcome: model.OutcomeDenied},
		{At: ago(40 * time.Minute), Outcome: model.OutcomeOK},
	}, model.ExecutionFilter{}, noon)
	want := api.AuditChart{From: ago(40 * time.Minute), To: noon, BucketMS: 60_000, Calls: 4}
	for i := range 40 {
		want.Buckets = append(want.Buckets, api.AuditBucket{Start: ago(time.Duration(40-i) * time.Minute)})
	}
	want.Buckets[0].Calls, want.Buckets[0].Refusals = 2, 1
	want.Buckets[1].Calls, want.Buckets[1].Errors = 1, 1
	want.Buckets[39].Calls = 1
	require.Equal(t, want, chart)
}

func TestACappedChartStartsAtTheOldestCallThatItCounted(t *testing.T) {
	marks := make([]model.CallMark, chartCalls+1)
	for i := range marks {
		marks[i].At = ago(time.Duration(i+1) * time.Second)
	}
	week := model.ExecutionFilter{Since: ago(7 * 24 * time.Hour)}
	whole, capped := chartOf(marks[:chartCalls], week, noon), chartOf(marks, week, noon)
	require.Equal(t, []any{false, chartCalls, week.Since}, []any{whole.Capped, whole.Calls, whole.From})
	require.Equal(t, []any{true, chartCalls, ago(chartCalls * time.Second)}, []any{capped.Capped, capped.Calls, capped.From})
}

func TestAChartHasARangeWhateverTheTimes(t *testing.T) {
	first, last := time.Date(0, 1, 1, 0, 0, 0, 0, time.FixedZone("", 3600)), time.Date(9999, 12, 31, 23, 59, 59, 999e6, time.UTC)
	for name, test := range map[string]struct {
		filter model.ExecutionFilter
		marks  []model.CallMark
	}{
		"no calls":         {},
		"all of time":      {model.ExecutionFilter{Since: first, Until: last}, []model.CallMark{{At: noon}}},
		"backwards":        {model.ExecutionFilter{Since: last, Until: first}, nil},
		"a clock is ahead": {model.ExecutionFilter{}, []model.CallMark{{At: ago(-time.Minute)}}},
	} {
		chart := chartOf(test.marks, test.filter, noon)
		require.True(t, chart.From.Before(chart.To), name)
		require.Equal(t, len(test.marks), chart.Calls, name)
		_, err := json.Marshal(chart)
		require.NoError(t, err, name)
	}
}
