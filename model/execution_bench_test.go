package model

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkSaveExecutions is what the indexes cost a call. A read is one
// commit; a write is two, its intent and its outcome.
func BenchmarkSaveExecutions(b *testing.B) {
	for name, states := range map[string][]Outcome{"read": {OutcomeOK}, "write": {OutcomeRunning, OutcomeOK}} {
		for _, together := range []int{1, 32} {
			b.Run(fmt.Sprintf("%s/%d", name, together), func(b *testing.B) {
				s, err := newDatabase(b)()
				require.NoError(b, err)
				defer s.Close()
				rows := make([]*Execution, together)
				for b.Loop() {
					for i := range rows {
						rows[i] = &Execution{
							ID: NewExecutionID(Now()), Workspace: "default", Kind: CallExecution, At: Now(), Via: "mcp",
							Person: fmt.Sprint("person-", i%4), Thread: fmt.Sprintf("thr_%016d", i%8), Binding: "bnd_0123456789abcdef",
							Verb: fmt.Sprint("files.tool_", i%5), AuditSlug: "files.tool", Args: `{"path":"/srv/docs/a.txt","content":{"bytes":7}}`,
						}
					}
					for _, state := range states {
						for _, row := range rows {
							row.Outcome = state
						}
						require.NoError(b, s.SaveExecutions(b.Context(), rows...))
					}
				}
			})
		}
	}
}
