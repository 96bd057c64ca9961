package mcpupstream

import (
	"context"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A reply that goes on for longer than this after its answer loses its connection.
const (
	drainTimeout  = 250 * time.Millisecond
	maxDrainBytes = 64 << 10
)

// drainedBody is a reply that is read to its end in the background when it is
// closed early, so that its connection goes back to the pool. The answer in an
// event stream arrives just before the stream's end.
type drainedBody struct {
	body   io.ReadCloser
	link   *httpLink
	caller context.Context
	// detach stops the end of caller from aborting the request.
	detach func() bool
	abort  context.CancelFunc

	// reading is needed because mcp-go closes the body while it reads it.
	reading sync.Mutex
	ended   atomic.Bool
	closing sync.Once
}

func (b *drainedBody) Read(p []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	n, err := b.body.Read(p)
	if err != nil {
		b.ended.Store(true)
	}
	return n, err
}

func (b *drainedBody) Close() error {
	b.closing.Do(func() {
		b.detach()
		if b.ended.Load() || b.caller.Err() != nil || !b.link.startDrain(b.drain) {
			b.release()
		}
	})
	return nil
}

func (b *drainedBody) drain() {
	deadline := time.AfterFunc(drainTimeout, b.abort)
	defer deadline.Stop()
	_, _ = io.CopyN(io.Discard, b, maxDrainBytes)
	b.release()
}

func (b *drainedBody) release() {
	b.abort()
	_ = b.body.Close()
}
