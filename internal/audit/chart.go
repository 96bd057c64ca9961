package audit

import (
	"context"
	"time"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/model"
)

const (
	chartBuckets = 40
	// chartCalls is the most that a chart counts, so that it takes no longer on a
	// large trail than on a small one.
	chartCalls = 20_000
)

// Chart counts the latest calls that filter selects, whatever its Limit.
func Chart(ctx context.Context, store *model.Store, workspace string, filter model.ExecutionFilter) (api.AuditChart, error) {
	filter.Limit = chartCalls + 1
	marks, err := store.CallMarks(ctx, workspace, filter)
	if err != nil {
		return api.AuditChart{}, err
	}
	return chartOf(marks, filter, model.Now()), nil
}

// ChartOfAll is Chart for a caller that has every entry which filter selects, newest first.
func ChartOfAll(entries []api.AuditEntry, filter model.ExecutionFilter) api.AuditChart {
	var marks []model.CallMark
	for _, entry := range entries {
		if entry.Kind == string(model.CallExecution) {
			marks = append(marks, model.CallMark{At: entry.At, Outcome: model.Outcome(entry.Outcome)})
		}
	}
	return chartOf(marks, filter, model.Now())
}

// chartOf takes marks that are newest first.
func chartOf(marks []model.CallMark, filter model.ExecutionFilter, now time.Time) api.AuditChart {
	chart := api.AuditChart{Capped: len(marks) > chartCalls, Buckets: make([]api.AuditBucket, chartBuckets)}
	marks = marks[:min(len(marks), chartCalls)]
	if chart.Capped {
		filter.Since = time.Time{} // what wasn't counted must not show as a quiet time
	}
	from, to := chartRange(marks, filter, now)
	width := (to - from + chartBuckets - 1) / chartBuckets
	startOf := func(bucket int) time.Time { return time.UnixMilli(from + int64(bucket)*width).UTC() }
	chart.From, chart.To, chart.BucketMS, chart.Calls = startOf(0), startOf(chartBuckets), width, len(marks)
	for i := range chart.Buckets {
		chart.Buckets[i].Start = startOf(i)
	}
	for _, mark := range marks {
		bucket := &chart.Buckets[(mark.At.UnixMilli()-from)/width]
		bucket.Calls++
		switch mark.Outcome {
		case model.OutcomeDenied:
			bucket.Refusals++
		case model.OutcomeError:
			bucket.Errors++
		}
	}
	return chart
}

// chartRange is in Unix milliseconds. It is never empty, and holds every mark.
func chartRange(marks []model.CallMark, filter model.ExecutionFilter, now time.Time) (from, to int64) {
	to = now.UnixMilli()
	if !filter.Until.IsZero() {
		to = min(to, max(filter.Until.UnixMilli(), 0))
	}
	from = to - time.Hour.Milliseconds()
	if len(marks) > 0 {
		// Another process's clock may be ahead of this one's.
		from, to = marks[len(marks)-1].At.UnixMilli(), max(to, marks[0].At.UnixMilli()+1)
	}
	if !filter.Since.IsZero() {
		from = max(filter.Since.UnixMilli(), 0)
	}
	return min(from, to-1), to
}
