package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/gatehouse/gatehouse/model"
)

const (
	trailLength = 90 * 24 * time.Hour
	// minRows leaves each common value a full page.
	minRows = 50_000
	// rareRows is how often each rare value occurs.
	rareRows = 20
	// smallRows is the size of the workspace "small".
	smallRows = 200
)

// The threads that auditCases name.
const (
	botThread  = "thr_bot0000000000000"
	oldThread  = "thr_old0000000000000"
	rareThread = "thr_rare000000000000"
)

// seed makes a database at path, and fills it through the gateway's own store.
func seed(ctx context.Context, opts options, path string, start time.Time) error {
	fmt.Fprintf(os.Stderr, "seeding %d entries\n", opts.rows)
	if opts.postgres == "" {
		store, err := model.OpenSQLite(ctx, path)
		if err != nil {
			return err
		}
		return errors.Join(fill(ctx, store, opts.rows, start), store.Close())
	}
	server, err := startPostgres(ctx, opts.postgres, path)
	if err != nil {
		return err
	}
	defer server.stop()
	store, err := model.OpenPostgres(ctx, server.url)
	if err != nil {
		return err
	}
	return errors.Join(fill(ctx, store, opts.rows, start), store.Close(), server.vacuum(ctx))
}

func fill(ctx context.Context, store *model.Store, rows int, start time.Time) error {
	random := rand.New(rand.NewPCG(1, 1))
	var batch []*model.Execution
	for i := range rows {
		at := start.Add(trailLength / time.Duration(rows) * time.Duration(i)).UTC().Truncate(time.Microsecond)
		batch = append(batch, seededRow(random, i, rows, at))
		if i < smallRows {
			small := seededRow(random, i, rows, at)
			small.Workspace = "small"
			batch = append(batch, small)
		}
		if len(batch) >= 2000 || i == rows-1 {
			if err := store.SaveExecutions(ctx, batch...); err != nil {
				return err
			}
			batch = nil
		}
	}
	return nil
}

// seededRow is the ith entry of a team's trail. Whatever is rare is also among
// the oldest, where a scan from the newest finds it last.
func seededRow(random *rand.Rand, i, rows int, at time.Time) *model.Execution {
	row := &model.Execution{
		ID: model.NewExecutionID(at), Workspace: "default", Kind: model.CallExecution, At: at, Via: "mcp", SideEffect: "read",
		Verb: fmt.Sprint("files.tool_", random.IntN(1+random.IntN(60))), Outcome: model.OutcomeOK,
		Args:        fmt.Sprintf(`{"path":"/srv/docs/%x/notes.md","content":{"bytes":%d}}`, random.Uint32(), random.IntN(9000)),
		ResultBytes: random.Int64N(20_000), DurationUS: 500 + random.Int64N(400_000),
	}
	person := 0
	switch share := random.IntN(100); {
	case share < 30:
		row.Person, row.Verb, row.Thread = "bot", "ci.status", botThread
	case share < 60:
		row.Person = "ada"
	default:
		person = 1 + random.IntN(40)
		row.Person = fmt.Sprint("person-", person)
	}
	if row.Person != "bot" {
		if row.Thread = fmt.Sprintf("thr_%08d%08d", person, i/5000); i < rows/5 && person == 0 {
			row.Thread = oldThread
		}
	}
	switch share := random.IntN(100); {
	case i < rareRows:
		row.Person, row.Verb, row.Thread = "gone", "shop.refund", rareThread
		row.Outcome = []model.Outcome{model.OutcomeHeld, model.OutcomeUnknown}[i%2]
	case share < 6 && row.Person != "bot":
		row.Verb, row.Outcome, row.Code, row.Stage = "admin.delete", model.OutcomeDenied, "role_denied", "authority"
	case share >= 97:
		row.Outcome, row.Code, row.Stage = model.OutcomeError, "backend_error", "dispatch"
	}
	row.AuditSlug, row.Binding = row.Verb, "bnd"+row.Thread[3:]
	return row
}
