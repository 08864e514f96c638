package runs

import (
	"context"
	"errors"

	"aether/coordsvc/radar"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
	"aether/staging"
)

// save changes the sidecar, durably, and tells the store and the listener. If
// the sidecar cannot be written, nothing changes.
func (r *Run) save(change func(*staging.Sidecar)) error {
	r.saving.Lock()
	defer r.saving.Unlock()
	record := r.sidecar()
	change(&record)
	if err := r.write(record); err != nil {
		return err
	}
	r.note(func() { r.record = record })
	return r.publish()
}

// insist is save for what has happened, or must, even on a full disk: the change
// takes effect at once, and is written as soon as it can be.
func (r *Run) insist(change func(*staging.Sidecar)) {
	r.saving.Lock()
	defer r.saving.Unlock()
	r.insistLocked(change)
}

func (r *Run) insistLocked(change func(*staging.Sidecar)) {
	if _, exists := r.Info(); !exists {
		r.keepInArchive(change)
		return
	}
	r.note(func() { change(&r.record) })
	write := func() error { return errors.Join(r.write(r.sidecar()), r.publish()) }
	if write() == nil || r.unsaved {
		return
	}
	r.unsaved = true
	go func() {
		_ = r.retry("cannot save the run", func(context.Context) (err error) {
			r.saving.Lock()
			defer r.saving.Unlock()
			if _, exists := r.Info(); exists {
				err = write()
			}
			r.unsaved = err != nil
			return err
		})
	}()
}

// keepInArchive passes on a change that came after the run's removal, such as the
// end of a landing that had begun before.
func (r *Run) keepInArchive(change func(*staging.Sidecar)) {
	r.manager.mu.Lock()
	archived := r.manager.removed[r.id]
	r.manager.mu.Unlock()
	if archived != nil && archived != r {
		archived.insist(change)
	}
}

// note changes what is held in memory only, and tells the listener.
func (r *Run) note(change func()) {
	r.mu.Lock()
	change()
	if r.changed != nil {
		close(r.changed)
		r.changed = nil
	}
	listed := !r.record.Removed
	r.mu.Unlock()
	if listed {
		r.manager.listener.RunChanged(r)
	}
}

// publish brings the store up to date. Until a run is about to start, its peers
// do not hear of it. The caller holds saving.
func (r *Run) publish() error {
	r.mu.Lock()
	record, fault := r.record, r.view.Fault
	r.mu.Unlock()
	if record.Status == wire.StatusProvisioning || record.Verification || record.Removed {
		return nil
	}
	defer r.manager.Notify()
	return r.manager.Store.PutRun(context.Background(), store.Run{
		ID: r.id, Name: r.name, WorkspaceID: r.workspace.ID, MemberID: r.owner.Name, Task: record.Task,
		Status: record.Status, Reason: record.Reason, Paused: record.Paused, Closing: record.Ending != nil, RadarFault: fault,
		Mode: WireModes[record.Mode], Protected: record.Protected,
	})
}

// seen takes the radar's latest view of the run.
func (r *Run) seen(view radar.View) {
	r.saving.Lock()
	defer r.saving.Unlock()
	var news bool
	r.note(func() { news, r.view = view.Fault != r.view.Fault, view })
	if !news {
		return
	}
	r.log.Warn("the radar's view changed", "fault", view.Fault)
	if err := r.publish(); err != nil {
		r.log.Error("cannot store the radar's view", "error", err)
	}
}

// nextChange returns a channel that the next call of note closes.
func (r *Run) nextChange() <-chan struct{} {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.changed == nil {
		r.changed = make(chan struct{})
	}
	return r.changed
}
