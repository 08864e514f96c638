package await

// Nudge tells the goroutine that receives from it to look again. Any number of
// nudges that it has not yet received count as one.
type Nudge chan struct{}

// NewNudge returns one that has not been sent.
func NewNudge() Nudge { return make(Nudge, 1) }

// Send never blocks.
func (n Nudge) Send() {
	select {
	case n <- struct{}{}:
	default:
	}
}
