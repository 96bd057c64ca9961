package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

// auditSettings has the people and the workspace that the seeded trail names.
const auditSettings = settings + `
people: {ada: {role: member}, gone: {role: member}}
workspaces: {small: {}}
`

// trail is a gateway on a copy of the seeded database.
type trail struct {
	*gatehouse
	settings string
	rows     int
	// start is the time of the oldest seeded entry.
	start time.Time
	// tokens are people's, by the names that auditCases use.
	tokens map[string]string
}

func measureAudit(ctx context.Context, opts options) (err error) {
	if opts.rows < minRows {
		return fmt.Errorf("-rows has to be at least %d", minRows)
	}
	work, err := os.MkdirTemp(opts.dir, "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := os.Chmod(work, 0o711); err != nil { // PostgreSQL may run as another user
		return err
	}
	t := &trail{gatehouse: &gatehouse{binary: opts.binary, data: filepath.Join(work, "data")}, rows: opts.rows}
	if err := os.Mkdir(t.data, 0o700); err != nil {
		return err
	}
	database, name := filepath.Join(t.data, "gatehouse.db"), "SQLite"
	if opts.postgres != "" {
		database, name = filepath.Join(work, "postgres"), "PostgreSQL"
	}
	if t.start, err = provideSeed(ctx, opts, database); err != nil {
		return fmt.Errorf("seeding: %w", err)
	}
	upstream, upstreamURL, err := startPeer(ctx, "echo")
	if err != nil {
		return err
	}
	defer upstream.Kill()
	t.settings = fmt.Sprintf(auditSettings, upstreamURL)
	if opts.postgres != "" {
		server, err := startPostgres(ctx, opts.postgres, database)
		if err != nil {
			return err
		}
		defer server.stop()
		t.settings += fmt.Sprintf("database: %q\n", server.url)
	}
	defer t.remove()
	if err := t.serve(ctx, t.settings); err != nil {
		return err
	}
	fmt.Printf("%s, %d entries, %s, %s/%s, %d processors.\n\n", name, t.rows, runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	for _, step := range []func(context.Context, options) error{t.makeTokens, t.measureQueries, t.measureExports, t.measurePruning} {
		if err := step(ctx, opts); err != nil {
			return fmt.Errorf("%w\n%s", err, t.server.Log())
		}
	}
	return nil
}

// provideSeed puts a seeded database at path, and returns when its trail starts.
func provideSeed(ctx context.Context, opts options, path string) (start time.Time, err error) {
	start = time.Now().Add(-trailLength).Truncate(time.Second)
	if opts.seed == "" {
		return start, seed(ctx, opts, path, start)
	}
	// The name of a kept seed ends with its start.
	prefix := filepath.Join(opts.seed, fmt.Sprintf("%s-%d-", filepath.Base(path), opts.rows))
	const layout = "20060102T150405Z"
	if kept, _ := filepath.Glob(prefix + "*Z"); len(kept) > 0 {
		if start, err = time.Parse(layout, kept[0][len(prefix):]); err != nil {
			return start, err
		}
		return start, copyTree(ctx, kept[0], path)
	}
	if err := os.MkdirAll(opts.seed, 0o700); err != nil {
		return start, err
	}
	if err := seed(ctx, opts, path, start); err != nil {
		return start, err
	}
	if err := copyTree(ctx, path, prefix+"partial"); err != nil {
		return start, err
	}
	return start, os.Rename(prefix+"partial", prefix+start.UTC().Format(layout))
}

// copyTree keeps owners, and syncs so that the copy isn't still being written
// out during a measurement.
func copyTree(ctx context.Context, from, to string) error {
	const script = `rm -rf "$2" && cp -a "$1" "$2" && sync -f "$2"`
	if output, err := exec.CommandContext(ctx, "sh", "-c", script, "copy", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("copying %s: %w: %s", from, err, output)
	}
	return nil
}

func (t *trail) makeTokens(ctx context.Context, _ options) (err error) {
	t.tokens = map[string]string{}
	for name, flags := range map[string][]string{
		admin:      {"--person", "owner"},
		smallAdmin: {"--person", "owner", "--workspace", "small"},
		member:     {"--person", "ada"},
		pastMember: {"--person", "gone"},
	} {
		if t.tokens[name], err = t.newToken(ctx, append(flags, "--kind", "person")...); err != nil {
			return err
		}
	}
	t.token, err = t.newToken(ctx)
	return err
}
