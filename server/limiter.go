package server

import (
	"fmt"
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gatehouse/gatehouse/internal/config"
)

// limiter holds each binding to its limits, in this process.
type limiter struct {
	mu       sync.Mutex
	bindings map[string]*usage
	// sweepAt is the size at which idle bindings are next forgotten.
	sweepAt int
}

type usage struct {
	rate           *rate.Limiter
	calls, streams int
}

// admit counts a request until release, or says which limit it is over.
func (l *limiter) admit(binding string, limits config.Limits, stream bool) (release func(), refusal string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	used := l.usageOf(binding)
	open, what := &used.calls, "calls"
	if stream {
		open, what = &used.streams, "event streams"
	}
	if *open >= limits.ConcurrentCalls {
		return nil, fmt.Sprintf("this token is at its limit of %d %s at once (limits.concurrent_calls)", limits.ConcurrentCalls, what)
	}
	if perSecond := rate.Limit(limits.CallsPerSecond); perSecond > 0 {
		if used.rate == nil || used.rate.Limit() != perSecond || used.rate.Burst() != limits.CallBurst {
			used.rate = rate.NewLimiter(perSecond, limits.CallBurst)
		}
		if !used.rate.Allow() {
			return nil, fmt.Sprintf("this token is over its limit of %d calls a second, in bursts of %d (limits.calls_per_second)", limits.CallsPerSecond, limits.CallBurst)
		}
	}
	*open++
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		*open--
	}, ""
}

func (l *limiter) usageOf(binding string) *usage {
	if used := l.bindings[binding]; used != nil {
		return used
	}
	if l.bindings == nil {
		l.bindings = map[string]*usage{}
	}
	if len(l.bindings) >= l.sweepAt {
		now := time.Now()
		maps.DeleteFunc(l.bindings, func(_ string, used *usage) bool {
			return used.calls+used.streams == 0 && (used.rate == nil || used.rate.TokensAt(now) >= float64(used.rate.Burst()))
		})
		l.sweepAt = 2*len(l.bindings) + 64
	}
	l.bindings[binding] = &usage{}
	return l.bindings[binding]
}
