package notify

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestANotifierThatHangsFillsOnlyItsOwnLane(t *testing.T) {
	var lanes Lanes
	var hung sync.WaitGroup
	entered, released, deliver := make(chan struct{}), make(chan struct{}), func() error { return nil }
	for range TriesAtOnce {
		hung.Go(func() {
			assert.NoError(t, lanes.Try("hung", func() error { entered <- struct{}{}; <-released; return nil }))
		})
		<-entered
	}
	var busy *Failure
	require.ErrorAs(t, lanes.Try("hung", deliver), &busy)
	require.False(t, busy.Final)
	require.NoError(t, lanes.Try("healthy", deliver))
	close(released)
	hung.Wait()
	require.NoError(t, lanes.Try("hung", deliver))
}
