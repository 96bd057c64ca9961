package codex

import (
	"context"
	"strings"
	"time"

	"github.com/gatehouse/gatehouse/internal/harness"
)

const (
	// redeliverAfter is how long Codex may sit idle beside a work that it was given.
	redeliverAfter = 3 * time.Second
	// queuedPrefix tells the gateway's entries in a thread's queue from a person's.
	queuedPrefix = "gatehouse-"
)

type delivery struct {
	work, after string
	at          time.Time
}

// inThread has the parameters of the calls about one thread.
type inThread struct {
	Thread       string  `json:"threadId"`
	ExcludeTurns bool    `json:"excludeTurns,omitempty"`
	Limit        int     `json:"limit,omitempty"`
	Items        string  `json:"itemsView,omitempty"`
	Entry        string  `json:"queuedSubmissionId,omitempty"`
	Message      string  `json:"clientUserMessageId,omitempty"`
	Input        []input `json:"input,omitempty"`
}

type queueEntry struct{ ID, ClientUserMessageID string }

// turns returns a thread's latest, newest first.
func (s server) turns(ctx context.Context, params inThread) ([]turnState, error) {
	var listed struct{ Data []turnState }
	err := s.call(ctx, "thread/turns/list", params, &listed)
	return listed.Data, err
}

// deliver gives an idle thread a work by its queue. That leaves the prompt box
// alone and, unlike turn/start, never joins a turn that a person has just begun.
func (a *attendant) deliver(ctx context.Context, offer *harness.Offer) error {
	if a.last.work == offer.Work && a.last.after == offer.After && time.Since(a.last.at) < redeliverAfter {
		return nil
	}
	var read struct {
		Thread struct {
			Status struct{ Type string }
			// Preview is the start of its first prompt.
			Preview string
		}
	}
	if err := a.codex.call(ctx, "thread/read", inThread{Thread: a.thread}, &read); err != nil || read.Thread.Status.Type == "active" {
		return err
	}
	if err := a.codex.clearQueue(ctx, a.thread); err != nil {
		return err
	}
	var added struct{ QueuedSubmission queueEntry }
	entry := inThread{Thread: a.thread, Message: queuedPrefix + offer.Work, Input: textInput(offer.Prompt(read.Thread.Preview != ""))}
	if err := a.codex.call(ctx, "thread/queue/add", entry, &added); refused(err) {
		return offer.Refuse(ctx, err.Error())
	} else if err != nil {
		return err
	}
	a.last = delivery{offer.Work, offer.After, time.Now()}
	// After an interruption the queue waits for this. Otherwise it has started by itself, and this is refused.
	return a.codex.call(ctx, "thread/queue/start", inThread{Thread: a.thread, Entry: added.QueuedSubmission.ID}, nil)
}

// clearQueue takes back earlier deliveries that Codex hasn't started.
func (s server) clearQueue(ctx context.Context, thread string) error {
	var queue struct{ Data []queueEntry }
	if err := s.call(ctx, "thread/queue/list", inThread{Thread: thread}, &queue); err != nil {
		return err
	}
	for _, entry := range queue.Data {
		if strings.HasPrefix(entry.ClientUserMessageID, queuedPrefix) {
			if err := s.call(ctx, "thread/queue/delete", inThread{Thread: thread, Entry: entry.ID}, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
