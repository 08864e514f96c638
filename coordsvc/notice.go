package coordsvc

import (
	"sync"
	"time"

	"aether/coordsvc/bell"
)

const (
	// noticeDelay lets a message reach its reader before aetherd wakes to compete
	// for the processors, and makes one notice of a burst of commits.
	noticeDelay = 2 * time.Millisecond
	// reminderDelay is for a commit that another service made, and announces unless it is killed.
	reminderDelay = 250 * time.Millisecond
)

// notifier tells aetherd that there are new events.
type notifier struct {
	path  string
	delay time.Duration

	mu      sync.Mutex
	pending bool
}

// schedule rings soon. Call it after the commit.
func (n *notifier) schedule() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.pending {
		n.pending = true
		time.AfterFunc(n.delay, n.flush)
	}
}

// flush rings now if a ring is due. It holds the lock while ringing, so that a
// process that flushes before it exits cannot overtake the timer's ring.
func (n *notifier) flush() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.pending {
		n.pending = false
		bell.Ring(n.path)
	}
}
