package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tmaxmax/go-sse"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/client"
	"github.com/gatehouse/gatehouse/internal/verb"
)

const (
	reconnectPause = 500 * time.Millisecond
	// requestTimeout keeps a server that has stalled from holding up a watch for good.
	requestTimeout = 20 * time.Second
)

// approvalFeed follows the approvals that wait for this person, across the server's restarts.
type approvalFeed struct {
	options *options
	// lists has the latest list that hasn't been taken: pending and unknown ones, oldest first.
	lists chan []api.Approval
	// client is that of the latest connection. It is set before the first list.
	client atomic.Pointer[client.Client]
}

func newApprovalFeed(o *options) *approvalFeed {
	return &approvalFeed{options: o, lists: make(chan []api.Approval, 1)}
}

// run ends with ctx, when the credential is refused, or if the first connection fails.
func (f *approvalFeed) run(ctx context.Context) error {
	greeting := "Watching for approvals. Ctrl-C stops."
	for first := true; ; first, greeting = false, "Gatehouse is back." {
		connected := false
		err := f.follow(ctx, func() {
			if !connected {
				say("%s", greeting)
			}
			connected = true
		})
		if ctx.Err() != nil || first && !connected || refusesPerson(err) {
			return err
		}
		if connected {
			say("\nLost touch with Gatehouse; waiting for it to come back.")
		}
		select {
		case <-time.After(reconnectPause):
		case <-ctx.Done():
		}
	}
}

func refusesPerson(err error) bool {
	refusal, ok := errors.AsType[*verb.Error](err)
	return ok && slices.Contains([]verb.Code{verb.AuthorityLost, verb.RoleDenied, verb.NotFound}, refusal.Code)
}

// follow finds the server anew, since a restart changes its port and the owner's
// credential. It calls heard before each list, and never returns nil.
func (f *approvalFeed) follow(ctx context.Context, heard func()) error {
	c, err := f.options.admin()
	if err != nil {
		return err
	}
	defer c.HTTP.CloseIdleConnections()
	stream, err := client.Open(ctx, c, "/events", nil)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }()
	f.client.Store(c)
	for event, err := range sse.Read(stream, nil) {
		if err != nil {
			return c.Explain(err)
		}
		if event.Type != api.ApprovalsEvent {
			continue
		}
		waiting, err := f.list(ctx)
		if err != nil {
			return err
		}
		heard()
		select {
		case <-f.lists:
		default:
		}
		f.lists <- waiting
	}
	return fmt.Errorf("%s ended its stream of events", c.URL)
}

func (f *approvalFeed) list(ctx context.Context) ([]api.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	open, err := client.Get[[]api.Approval](ctx, f.client.Load(), "/approvals", map[string]string{"state": "pending,unknown", "order": "oldest"})
	return slices.DeleteFunc(open, func(a api.Approval) bool { return !a.MayDecide }), err
}

// fetch returns an approval in full, as it is now.
func (f *approvalFeed) fetch(ctx context.Context, id string) (api.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return client.Get[api.Approval](ctx, f.client.Load(), "/approvals/"+id, nil)
}

// decide approves or denies.
func (f *approvalFeed) decide(ctx context.Context, id, choice string, decision api.Decision) (api.Approval, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return client.Post[api.Approval](ctx, f.client.Load(), "/approvals/"+id+"/"+choice, decision)
}
