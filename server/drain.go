package server

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// DrainTimeout is how long running calls get to finish.
const DrainTimeout = 30 * time.Second

// drain counts the requests that do work, and lets them finish when no more
// are to be taken.
type drain struct {
	// begun ends when no more are taken, and overdue when their time is up.
	begun, overdue  context.Context
	begin, cutShort context.CancelFunc
	finished        chan struct{}

	mu      sync.Mutex
	running int
	idle    *sync.Cond
}

func newDrain() *drain {
	d := &drain{finished: make(chan struct{})}
	d.idle = sync.NewCond(&d.mu)
	d.begun, d.begin = context.WithCancel(context.Background())
	d.overdue, d.cutShort = context.WithCancel(context.Background())
	return d
}

// enter counts a request until leave, or reports false while draining.
func (d *drain) enter() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.begun.Err() != nil {
		return false
	}
	d.running++
	return true
}

func (d *drain) leave() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.running--; d.running == 0 {
		d.idle.Broadcast()
	}
}

func (d *drain) state() (draining bool, running int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.begun.Err() != nil, d.running
}

// cutGrace is how long calls that were cut short get to record that.
const cutGrace = 5 * time.Second

// start begins to drain, once. finished is closed when no request is running,
// or when those that were cut short have had time to end.
func (d *drain) start(timeout time.Duration) (finished <-chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.begun.Err() == nil {
		slog.Info("draining", "running", d.running)
		d.begin()
		finish := sync.OnceFunc(func() { close(d.finished) })
		cut, giveUp := time.AfterFunc(timeout, d.cutShort), time.AfterFunc(timeout+cutGrace, finish)
		go func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			for d.running > 0 {
				d.idle.Wait()
			}
			cut.Stop()
			giveUp.Stop()
			finish()
		}()
	}
	return d.finished
}
