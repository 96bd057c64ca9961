package notify

import "sync"

// TriesAtOnce is how many tries one notifier may have under way in a process.
const TriesAtOnce = 16

// Lanes keeps a notifier that hangs from taking the slots that all of them share.
type Lanes struct{ byName sync.Map }

// Try runs send, or fails at once if the named notifier has its fill of tries.
func (l *Lanes) Try(name string, send func() error) error {
	stored, _ := l.byName.LoadOrStore(name, make(chan struct{}, TriesAtOnce))
	lane := stored.(chan struct{})
	select {
	case lane <- struct{}{}:
		defer func() { <-lane }()
		return send()
	default:
		return &Failure{Reason: "it is still busy with earlier events"}
	}
}
