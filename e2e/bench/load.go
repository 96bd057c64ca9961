package main

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// maxCalls ends a burst early on a fast machine. A warm-up and a measurement
// together then stay below Linux's 28,232 ephemeral ports, even at a connection for each call.
const maxCalls = 13_000

// sample is one measurement of one cell.
type sample struct {
	perSecond float64
	latencies []time.Duration
	// calls includes the warm-up.
	calls int
}

func measure(ctx context.Context, to target, clients int, duration time.Duration) (sample, error) {
	sessions := make([]*session, clients)
	for i := range sessions {
		opened, err := openSession(ctx, to)
		if err != nil {
			return sample{}, err
		}
		defer opened.close()
		sessions[i] = opened
	}
	warmUp, err := burst(ctx, sessions, duration/4)
	if err != nil {
		return sample{}, err
	}
	start := time.Now()
	latencies, err := burst(ctx, sessions, duration)
	perSecond := float64(len(latencies)) / time.Since(start).Seconds()
	return sample{perSecond: perSecond, latencies: latencies, calls: len(warmUp) + len(latencies)}, err
}

// messages makes each call's message its own, so that an answer can't be another call's.
var messages atomic.Int64

// burst has each session call again as soon as it is answered. No call is
// abandoned at the end, so each one that was sent is counted.
func burst(ctx context.Context, sessions []*session, duration time.Duration) ([]time.Duration, error) {
	end := time.Now().Add(duration)
	latencies := make([][]time.Duration, len(sessions))
	var calls atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for i, session := range sessions {
		group.Go(func() error {
			for start := time.Now(); start.Before(end) && calls.Add(1) <= maxCalls; start = time.Now() {
				if err := session.echo(ctx, fmt.Sprintf("%0128d", messages.Add(1))); err != nil {
					return err
				}
				latencies[i] = append(latencies[i], time.Since(start))
			}
			return nil
		})
	}
	err := group.Wait()
	return slices.Concat(latencies...), err
}
