package config

import (
	"maps"
	"slices"
	"time"

	"github.com/gatehouse/gatehouse/internal/verb"
)

// Workspace finds a workspace that a person has named.
func (s *Settings) Workspace(name string) (*Workspace, error) {
	return lookup(s.Workspaces, "workspace", name)
}

// Profile finds a profile that a person has named.
func (w *Workspace) Profile(name string) (Profile, error) {
	return lookup(w.Profiles, "profile", name)
}

// Upstream finds an upstream that a person has named.
func (w *Workspace) Upstream(name string) (Upstream, error) {
	return lookup(w.Upstreams, "upstream", name)
}

func lookup[V any](known map[string]V, what, name string) (V, error) {
	value, found := known[name]
	if !found {
		return value, verb.Errorf(verb.NotFound, "unknown %s %q%s", what, name, DidYouMean(name, slices.Collect(maps.Keys(known))))
	}
	return value, nil
}

// Wait returns how long a tool that was given this timeout_ms, or none, waits.
func (l Limits) Wait(timeoutMS *int64) (time.Duration, error) {
	if timeoutMS == nil {
		return l.DefaultWait.Std(), nil
	}
	if most := l.MaxWait.Std().Milliseconds(); *timeoutMS > most {
		return 0, verb.Errorf(verb.LimitExceeded, "timeout_ms is over the limit of %d (limits.max_wait)", most).
			WithField("timeout_ms").WithRemedy("Wait for less, and call again if need be.")
	}
	return time.Duration(*timeoutMS) * time.Millisecond, nil
}
