//go:build tools

package model

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

func newDatabase(t testing.TB) func() (*Store, error) {
	url := testkit.Postgres(t)
	return func() (*Store, error) { return OpenPostgres(t.Context(), url) }
}

// vanish drops a process's presence without a goodbye, as kill -9 does.
func vanish(s *Store) {
	s.presence.stop()
	s.presence.running.Wait()
}

func TestProcessesThatStartTogetherMigrateOnceAndShareAnEpoch(t *testing.T) {
	open := newDatabase(t)
	stores := make([]*Store, 4)
	var starting sync.WaitGroup
	for i := range stores {
		starting.Go(func() {
			var err error
			if stores[i], err = open(); assert.NoError(t, err) {
				t.Cleanup(func() { _ = stores[i].Close() })
				assert.NoError(t, stores[i].Join(t.Context(), "server"))
			}
		})
	}
	starting.Wait()
	require.False(t, t.Failed())
	require.EqualValues(t, 1, must(stores[0].Versions(t.Context()))(t).Epoch)
}

func TestNoticesAndVersionsReachOtherProcesses(t *testing.T) {
	open := newDatabase(t)
	here, there := join(t, open), join(t, open)
	changed, stop := there.Watch(TopicVersions)
	defer stop()
	require.NoError(t, here.PublishSettings(t.Context(), "digest", []byte("people: {}")))
	require.EqualValues(t, 1, must(there.Versions(t.Context()))(t).Settings)
	require.Equal(t, "people: {}", string(must(there.Settings(t.Context()))(t).Source))
	testkit.Receive(t, "the notice", changed)
}

func TestALeaseAndAClaimLastAsLongAsTheirProcess(t *testing.T) {
	ctx, open := t.Context(), newDatabase(t)
	first, second := join(t, open), join(t, open)
	take := func(s *Store) string { return must(s.TakeUpstreamLease(ctx, "w", "files", "starting"))(t).Process }
	require.Equal(t, first.Process(), take(first))
	require.Equal(t, first.Process(), take(second))
	row := running(t, first, time.Hour)
	require.NoError(t, second.AbandonExecutions(ctx, "lost"))
	require.Equal(t, OutcomeRunning, outcomeOf(t, second, row))

	ended, stop := second.Watch(TopicProcesses)
	defer stop()
	vanish(first)
	testkit.Receive(t, "the end of the process", ended)
	require.Equal(t, second.Process(), take(second))
	require.NoError(t, second.AbandonExecutions(ctx, "lost"))
	require.Equal(t, OutcomeUnknown, outcomeOf(t, second, row))
}

func TestAProcessThatLosesItsConnectionsComesBack(t *testing.T) {
	ctx, open := t.Context(), newDatabase(t)
	s, other := join(t, open), must(open())(t)
	defer other.Close()
	caughtUp, stop := s.Watch("anything")
	defer stop()
	require.NoError(t, other.forget(ctx, s.Process()))
	require.NoError(t, other.write(ctx).Exec(
		"SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())").Error)
	testkit.Receive(t, "the notice that makes up for the gap", caughtUp)
	absent, present, err := other.otherProcesses(context.WithoutCancel(ctx))
	require.NoError(t, err)
	require.Empty(t, absent)
	require.Equal(t, 1, present)
}
