package audit

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/model"
)

// Format is a kind of export, and its file's extension.
type Format string

const (
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
)

// Formats lists them all.
var Formats = []Format{JSONLines, CSV}

// MediaType names the format in HTTP.
func (f Format) MediaType() string {
	if f == CSV {
		return "text/csv"
	}
	return "application/jsonl"
}

// Trail is what an export reads. A *model.Store is one.
type Trail interface {
	Executions(ctx context.Context, workspace string, filter model.ExecutionFilter) ([]model.Execution, error)
}

// exportPage is how many rows an export has in memory.
const exportPage = 500

// Export writes every entry that filter selects, whatever its Limit. It goes
// from the newest back, so it ends although calls go on, and it holds nothing in
// the database while it waits for w.
//
// If the first read fails, w gets nothing. After any other error, what w got may
// well end with a whole line: the caller must not let it pass for a whole export.
func Export(ctx context.Context, w io.Writer, format Format, trail Trail, workspace string, filter model.ExecutionFilter) error {
	out := bufio.NewWriterSize(w, 64<<10)
	write, err := encoderOf(format, out)
	if err != nil {
		return err
	}
	for filter.Limit = exportPage; ; {
		rows, err := trail.Executions(ctx, workspace, filter)
		if err != nil {
			return fmt.Errorf("reading the audit trail: %w", err)
		}
		for i := range rows {
			if err := write(new(api.DescribeExecution(&rows[i]))); err != nil {
				return fmt.Errorf("writing the entry %s: %w", rows[i].ID, err)
			}
		}
		if len(rows) < exportPage {
			return out.Flush()
		}
		filter.Before = rows[exportPage-1].ID
	}
}

func encoderOf(format Format, out *bufio.Writer) (func(*api.AuditEntry) error, error) {
	switch format {
	case CSV:
		return csvEncoder(out)
	case JSONLines:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		return func(entry *api.AuditEntry) error { return encoder.Encode(entry) }, nil
	}
	return nil, fmt.Errorf("there is no export format %q", format)
}
