package model

import (
	"context"
	"sync"
	"time"
)

// Topic names a kind of change. A notice says only that a re-read is worthwhile.
type Topic string

const (
	// TopicVersions is a change of Versions.
	TopicVersions Topic = "versions"
	// TopicWakeups is a new wake-up.
	TopicWakeups Topic = "wakeups"
	// TopicProcesses is the end of a process.
	TopicProcesses Topic = "processes"
)

// TopicOf is a change of the record with this id.
func TopicOf(id string) Topic { return Topic("record/" + id) }

// RereadInterval is how soon a waiter recovers from a notice that was lost.
const RereadInterval = 5 * time.Second

const noticeChannel = "gatehouse"

type notices struct {
	mu       sync.Mutex
	watchers map[Topic]map[chan struct{}]struct{}
	release  sync.Once
	released chan struct{}
}

// Watch returns a channel that is signalled after each commit on the topics,
// by any process. Signals coalesce. Start watching before the first read.
func (s *Store) Watch(topics ...Topic) (changed <-chan struct{}, stop func()) {
	n, signal := &s.notices, make(chan struct{}, 1)
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.watchers == nil {
		n.watchers = map[Topic]map[chan struct{}]struct{}{}
	}
	for _, topic := range topics {
		if n.watchers[topic] == nil {
			n.watchers[topic] = map[chan struct{}]struct{}{}
		}
		n.watchers[topic][signal] = struct{}{}
	}
	return signal, func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		for _, topic := range topics {
			delete(n.watchers[topic], signal)
			if len(n.watchers[topic]) == 0 {
				delete(n.watchers, topic)
			}
		}
	}
}

// Follow calls read now, and again after each change on the topics, until it
// returns true or ctx ends.
func (s *Store) Follow(ctx context.Context, read func() (done bool), topics ...Topic) {
	changed, stop := s.Watch(topics...)
	defer stop()
	reread := time.NewTicker(RereadInterval)
	defer reread.Stop()
	for !read() {
		select {
		case <-changed:
		case <-reread.C:
		case <-ctx.Done():
			return
		}
	}
}

// Await is Follow for a request that waits. It also ends, without an error,
// after timeout and at ReleaseWaits; it returns only read's own error.
func (s *Store) Await(ctx context.Context, timeout time.Duration, topic Topic, read func(context.Context) (done bool, err error), more ...Topic) error {
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	go func() {
		select {
		case <-s.notices.released:
			cancel()
		case <-waiting.Done():
		}
	}()
	var err error
	s.Follow(waiting, func() (done bool) {
		done, err = read(ctx)
		return done || err != nil
	}, append(more, topic)...)
	return err
}

// ReleaseWaits ends every Await, present and future, as if its time were up.
func (s *Store) ReleaseWaits() {
	s.notices.release.Do(func() { close(s.notices.released) })
}

// notify tells the topic's watchers once ctx's transaction commits.
func (s *Store) notify(ctx context.Context, topic Topic) error {
	afterCommit(ctx, func() { s.notices.signal(topic) })
	if !s.Shared() {
		return nil
	}
	return s.write(ctx).Exec("SELECT pg_notify(?, ?)", noticeChannel, string(topic)).Error
}

func (n *notices) signal(topic Topic) {
	n.mu.Lock()
	defer n.mu.Unlock()
	nudge(n.watchers[topic])
}

// signalAll makes up for notices that may have been missed.
func (n *notices) signalAll() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, watchers := range n.watchers {
		nudge(watchers)
	}
}

func nudge(watchers map[chan struct{}]struct{}) {
	for signal := range watchers {
		select {
		case signal <- struct{}{}:
		default:
		}
	}
}
