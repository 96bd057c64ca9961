package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/tidwall/gjson"
)

// seededUntil is a filter that leaves out the entries which the benchmark itself causes.
func (t *trail) seededUntil(length time.Duration) string {
	return "until=" + url.QueryEscape(t.start.Add(length).Format(time.RFC3339))
}

func (t *trail) measureExports(ctx context.Context, _ options) error {
	fmt.Print("\n| Export | Entries a second | MB | Server's memory before, MB | At most, MB |\n|---|--:|--:|--:|--:|\n")
	for headers, format := range []string{"jsonl", "csv"} {
		if err := t.measureExport(ctx, format, headers); err != nil {
			return fmt.Errorf("exporting %s: %w", format, err)
		}
	}
	return nil
}

func (t *trail) measureExport(ctx context.Context, format string, headers int) error {
	before, err := t.residentBytes()
	if err != nil {
		return err
	}
	start := time.Now()
	body, err := t.get(ctx, admin, "/api/v1/audit/export?format="+format+"&"+t.seededUntil(trailLength))
	if err != nil {
		return err
	}
	defer body.Close()
	entries, size, peak := -headers, 0, before
	lines := bufio.NewScanner(body)
	lines.Buffer(make([]byte, 256<<10), 256<<10)
	for lines.Scan() {
		size += len(lines.Bytes()) + 1
		if entries++; entries%2000 == 0 {
			now, err := t.residentBytes()
			if err != nil {
				return err
			}
			peak = max(peak, now)
		}
	}
	if lines.Err() != nil || entries != t.rows {
		return errors.Join(fmt.Errorf("got %d of %d entries", entries, t.rows), lines.Err())
	}
	fmt.Printf("| %s | %.0f | %d | %d | %d |\n", format, float64(entries)/time.Since(start).Seconds(), size/1e6, before/1e6, peak/1e6)
	return nil
}

// measurePruning times calls without a retention, and then with one that makes
// the oldest third of the trail a backlog. A server prunes as soon as it starts.
func (t *trail) measurePruning(ctx context.Context, opts options) error {
	const backlog = trailLength / 3
	fmt.Print("\n| Writes | Clients | Calls a second | p50, ms | p99, ms | Worst, ms |\n|---|--:|--:|--:|--:|--:|\n")
	if err := t.serve(ctx, t.settings); err != nil {
		return err
	}
	if err := t.measureWrites(ctx, opts, "not pruning"); err != nil {
		return err
	}
	retention := fmt.Sprintf("audit: {retention: %.0fs}\n", time.Since(t.start.Add(backlog)).Seconds())
	if err := t.serve(ctx, t.settings+retention); err != nil {
		return err
	}
	if err := t.awaitPruned(ctx, time.Hour); err != nil {
		return err
	}
	start := time.Now()
	if err := t.measureWrites(ctx, opts, "pruning"); err != nil {
		return err
	}
	if done, err := t.pruned(ctx, backlog); err != nil || done {
		return errors.Join(errors.New("pruning has to outlast the calls: raise -rows or lower -duration"), err)
	}
	if err := t.awaitPruned(ctx, backlog); err != nil {
		return err
	}
	fmt.Printf("\nA backlog of %d entries was pruned in %.0f s.\n", t.rows/3, time.Since(start).Seconds())
	return nil
}

func (t *trail) measureWrites(ctx context.Context, opts options, label string) error {
	agent, err := openSession(ctx, t.target("echo_write"))
	if err != nil {
		return err
	}
	defer agent.close()
	if err := awaitTool(ctx, agent); err != nil {
		return err
	}
	for _, clients := range clientCounts {
		calls, err := measure(ctx, agent.target, clients, 4*opts.duration)
		if err != nil {
			return err
		}
		slices.Sort(calls.latencies)
		at := func(percent int) float64 { return milliseconds(percentile(calls.latencies, percent)) }
		fmt.Printf("| %s | %d | %.0f | %.1f | %.1f | %.0f |\n", label, clients, calls.perSecond, at(50), at(99), at(100))
	}
	return nil
}

// pruned reports whether the first part of the trail has no successful call left.
func (t *trail) pruned(ctx context.Context, length time.Duration) (bool, error) {
	body, err := t.read(ctx, admin, "/api/v1/audit?outcome=ok&limit=1&"+t.seededUntil(length))
	return gjson.GetBytes(body, "#").Int() == 0, err
}

// awaitPruned polls, since pruning announces nothing.
func (t *trail) awaitPruned(ctx context.Context, length time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Minute)
	defer cancel()
	for {
		if done, err := t.pruned(ctx, length); err != nil || done {
			return err
		}
		time.Sleep(100 * time.Millisecond)
	}
}
