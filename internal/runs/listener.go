package runs

import "aether/coordsvc/store"

// Listener hears of changes. Its methods must not block for long.
type Listener interface {
	// RunChanged is also called for a run that is new, or has been removed.
	RunChanged(*Run)
	Event(store.Event)
}

// Listeners is a Listener that tells each of its own, in turn.
type Listeners []Listener

// RunChanged implements Listener.
func (all Listeners) RunChanged(r *Run) {
	for _, l := range all {
		l.RunChanged(r)
	}
}

// Event implements Listener.
func (all Listeners) Event(e store.Event) {
	for _, l := range all {
		l.Event(e)
	}
}
