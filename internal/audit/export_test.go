package audit

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/model"
)

// watchedTrail runs before ahead of each read, which its error fails.
type watchedTrail struct {
	*model.Store
	reads  int
	before func() error
}

func (w *watchedTrail) Executions(ctx context.Context, workspace string, filter model.ExecutionFilter) ([]model.Execution, error) {
	w.reads++
	if err := w.before(); err != nil {
		return nil, err
	}
	return w.Store.Executions(ctx, workspace, filter)
}

func (w *watchedTrail) add(t *testing.T, count int) {
	rows := make([]*model.Execution, count)
	for i := range rows {
		now := model.Now()
		rows[i] = &model.Execution{ID: model.NewExecutionID(now), Workspace: "w", At: now, Args: "{}"}
	}
	require.NoError(t, w.SaveExecutions(t.Context(), rows...))
}

func trailOf(t *testing.T, rows int) *watchedTrail {
	store, err := model.OpenSQLite(t.Context(), filepath.Join(t.TempDir(), "gatehouse.db"))
	require.NoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	trail := &watchedTrail{Store: store, before: func() error { return nil }}
	trail.add(t, rows)
	return trail
}

func TestAnExportStreamsAndEndsAlthoughCallsGoOn(t *testing.T) {
	trail := trailOf(t, 2*exportPage)
	var out bytes.Buffer
	trail.before = func() error {
		if trail.reads > 1 {
			require.NotZero(t, out.Len(), "a page is written before the next is read")
			trail.add(t, exportPage)
		}
		return nil
	}
	require.NoError(t, Export(t.Context(), &out, JSONLines, trail, "w", model.ExecutionFilter{Limit: 1}))
	require.Equal(t, 2*exportPage, strings.Count(out.String(), "\n"))
}

func TestAnExportStopsAtTheFirstFailure(t *testing.T) {
	for _, format := range Formats {
		trail := trailOf(t, 3*exportPage)
		reader, closed := io.Pipe()
		require.NoError(t, reader.Close())
		require.ErrorIs(t, Export(t.Context(), closed, format, trail, "w", model.ExecutionFilter{}), io.ErrClosedPipe)
		require.Less(t, trail.reads, 3, format)

		var out bytes.Buffer
		away := errors.New("the database is away")
		trail.before = func() error { return away }
		require.ErrorIs(t, Export(t.Context(), &out, format, trail, "w", model.ExecutionFilter{}), away)
		require.Empty(t, out.String(), "the caller can still answer with an error")
	}
}

func TestCSVHasEveryFieldOfAnEntryUnderItsName(t *testing.T) {
	trail := trailOf(t, 0)
	row := model.Execution{
		ID: model.NewExecutionID(noon), Workspace: "w", Kind: "kind", At: noon, Person: "person", Thread: "thread", Binding: "binding",
		Parent: "parent", Via: "via", Verb: "verb", AuditSlug: "slug", SideEffect: "write", RequiresConfirmation: true, Args: `{"id":9007199254740993}`,
		Destination: "destination", Outcome: "outcome", Code: "code", Stage: "stage", ResultBytes: 7, DurationUS: 1500, ApprovalID: "approval", DecidedBy: "decider",
	}
	require.NoError(t, trail.SaveExecutions(t.Context(), &row))
	var out bytes.Buffer
	require.NoError(t, Export(t.Context(), &out, CSV, trail, "w", model.ExecutionFilter{}))
	records, err := csv.NewReader(&out).ReadAll()
	require.NoError(t, err)
	entry, err := json.Marshal(api.DescribeExecution(&row))
	require.NoError(t, err)
	require.Len(t, records[0], reflect.TypeFor[api.AuditEntry]().NumField())
	for i, name := range records[0] {
		require.Equal(t, gjson.GetBytes(entry, name).String(), records[1][i], name)
	}
}

func TestWhatASpreadsheetWouldRunIsMarkedAsText(t *testing.T) {
	for cell, want := range map[string]string{
		"": "", "plain": "plain", "a=b-c": "a=b-c", " a": " a", "a;b;": "a;b;", `{"n":-1}`: `{"n":-1}`,
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", "\tx": "'\tx", "\rx": "'\rx", "＝1": "'＝1",
		"  =1": "'  =1", "\u00a0\u200b=1": "'\u00a0\u200b=1", `"=1`: `'"=1`,
		"a;=1; @b": "a;'=1;' @b", "a\n=1": "a\n'=1",
	} {
		require.Equal(t, want, asText(cell), "%q", cell)
	}
}
