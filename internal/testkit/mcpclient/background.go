package mcpclient

import (
	"context"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// Pending is a request whose reply hasn't been waited for yet.
type Pending struct {
	// ID is the request's id, as JSON.
	ID string
	// Drop closes the connection, with no notifications/cancelled.
	Drop context.CancelFunc

	t     testing.TB
	done  chan struct{}
	reply *Reply
	err   error
}

// StartCall is Call in the background.
func (c *Raw) StartCall(tool, arguments string) *Pending {
	return c.StartPost(c.CallMessage(tool, arguments))
}

// StartPost is Post in the background.
func (c *Raw) StartPost(body string) *Pending {
	ctx, drop := context.WithCancel(testkit.Context(c.t))
	pending := &Pending{ID: gjson.Get(body, "id").Raw, Drop: drop, t: c.t, done: make(chan struct{})}
	sender := c.For(c.t)
	go func() {
		defer close(pending.done)
		pending.reply, pending.err = sender.Send(ctx, http.MethodPost, body)
	}()
	return pending
}

// Outcome waits for the reply, or for the connection to break.
func (p *Pending) Outcome() (*Reply, error) {
	<-p.done
	return p.reply, p.err
}

// Wait waits for a reply, which has to come.
func (p *Pending) Wait() *Reply {
	p.t.Helper()
	reply, err := p.Outcome()
	require.NoError(p.t, err)
	return reply
}

// Listen opens the session's GET stream. Its messages arrive on the channel,
// which closes with the stream. Read them with testkit.Receive.
func (c *Raw) Listen() <-chan gjson.Result {
	c.t.Helper()
	ctx := c.t.Context()
	response, err := c.open(ctx, http.MethodGet, "")
	require.NoError(c.t, err)
	c.t.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(c.t, http.StatusOK, response.StatusCode)
	messages := make(chan gjson.Result)
	go func() {
		defer close(messages)
		for event, err := range sse.Read(response.Body, eventLimit) {
			if err != nil {
				return
			}
			if event.Data == "" {
				continue
			}
			select {
			case messages <- gjson.Parse(event.Data):
			case <-ctx.Done():
				return
			}
		}
	}()
	return messages
}
