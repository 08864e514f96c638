package runs

import (
	"aether/staging"
)

// SetProtected switches the run's wakes off or on. Mail still arrives. Once it
// has returned for a protected run, no further wake is admitted.
func (r *Run) SetProtected(protected bool) error {
	return r.transition(func() error {
		if err := r.save(func(s *staging.Sidecar) { s.Protected = protected }); err != nil {
			return err
		}
		// A wake that read the earlier state is written before this returns.
		release, err := r.hold()
		if err != nil {
			return err
		}
		release()
		r.manager.Ring(r.id)
		return nil
	})
}

// hold keeps wakes away while a person acts on the run.
func (r *Run) hold() (release func(), err error) { return r.manager.Store.Hold(r.id) }
