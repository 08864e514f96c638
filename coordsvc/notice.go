package coordsvc

import (
	"slices"
	"sync"
	"time"

	"aether/coordsvc/bell"
)

const (
	// noticeDelay lets a message reach its reader before aetherd wakes to compete
	// for the processors, and makes one notice of a burst of commits.
	noticeDelay = 2 * time.Millisecond
	// reminderDelay is for a commit that another service made. That one rings for it, unless it is killed first.
	reminderDelay = 250 * time.Millisecond
)

// notifier rings bells after a delay, each once however often it was asked to.
type notifier struct {
	delay time.Duration

	mu  sync.Mutex
	due []string
}

// schedule rings soon. Call it after the commit.
func (n *notifier) schedule(path string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.due) == 0 {
		time.AfterFunc(n.delay, n.flush)
	}
	if !slices.Contains(n.due, path) {
		n.due = append(n.due, path)
	}
}

// flush rings now what is due. It holds the lock while ringing, so that a
// process that flushes before it exits cannot overtake the timer's ring.
func (n *notifier) flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, path := range n.due {
		bell.Ring(path)
	}
	n.due = n.due[:0]
}
