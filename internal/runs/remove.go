package runs

import (
	"context"
	"errors"
	"fmt"
	"os"

	"aether/coordsvc/wire"
	"aether/internal/disk"
	"aether/internal/fault"
	"aether/staging"
)

// Remove deletes a run that has ended, and retires its unread mail. Its evidence
// stays, and can be landed. Unless discard is set, it refuses a run whose work is
// not all in that evidence; with it, the evidence may expire unlanded.
func (r *Run) Remove(ctx context.Context, discard bool) error {
	if r.sidecar().Removed {
		if !discard {
			return fault.WrongState.Errorf("%s has been removed already; to give up its work too: aether rm --discard %[1]s", r.name)
		}
		return r.save(discarded)
	}
	return r.transition(func() error {
		record := r.sidecar()
		if !wire.Finished(record.Status) {
			return fault.WrongState.Errorf("%s is still running; stop it first, or use: aether rm --force %[1]s", r.name)
		} else if record.Verification {
			return fault.WrongState.Errorf("%s is the test of a landing, which removes it", r.name)
		}
		if !discard && !record.Removing && !record.Assistant {
			if err := r.checkCaptured(ctx); err != nil {
				return fault.WrongState.Errorf("%s is kept: %w. To remove it all the same: aether rm --discard %[1]s", r.name, err)
			}
		}
		r.insist(func(s *staging.Sidecar) {
			if s.Removing = true; discard {
				discarded(s)
			}
		})
		if err := r.erase(context.WithoutCancel(ctx), r.archive); err != nil {
			return fmt.Errorf("cannot remove %s: %w", r.name, err)
		}
		r.log.Info("the run's checkout is deleted", "discarded", discard)
		return nil
	})
}

func discarded(s *staging.Sidecar) {
	if s.Discarded = true; s.Status != wire.StatusMerged {
		s.Status, s.Reason = wire.StatusAbandoned, ""
	}
}

// checkCaptured makes sure that the checkout holds nothing that the evidence lacks.
func (r *Run) checkCaptured(ctx context.Context) error {
	p, found, err := r.settledWork()
	if err == nil && !found {
		if err = r.captureLast(ctx); err == nil {
			p, _, err = r.settledWork()
		}
	}
	if len(p.Uncaptured) > 0 {
		return fmt.Errorf("its evidence lacks %s", p.Uncaptured[0])
	}
	return err
}

// erase deletes the run's container and files, and calls last before the sidecar
// goes. The caller holds the lifecycle lock.
func (r *Run) erase(ctx context.Context, last func(context.Context) error) error {
	if err := r.release(ctx); err != nil {
		return err
	}
	return r.holdingWork(ctx, func() error {
		r.saving.Lock()
		defer r.saving.Unlock()
		// Files go first: on a full disk, the rest needs the room.
		if err := errors.Join(r.rootfs().Remove(ctx), os.RemoveAll(r.checkoutDir())); err != nil {
			return err
		}
		if err := last(ctx); err != nil {
			return err
		}
		if err := staging.RemoveSidecar(r.dir()); err != nil {
			return err
		}
		m := r.manager
		m.mu.Lock()
		delete(m.runs, r.id)
		m.mu.Unlock()
		r.note(func() { r.gone = true })
		m.Notify()
		return nil
	})
}

// forget ends the erasure of a run that never was one.
func (r *Run) forget(ctx context.Context) error { return r.manager.Store.ForgetRun(ctx, r.id) }

// archive ends a removal: what landing needs of the sidecar joins the evidence.
func (r *Run) archive(ctx context.Context) error {
	if err := r.manager.Store.RemoveRun(ctx, r.id); err != nil {
		return err
	}
	dir := r.Vault().Dir
	if packets, err := r.Vault().Packets(); len(packets) == 0 && err == nil {
		return os.RemoveAll(dir)
	}
	record := r.sidecar()
	record.Removing, record.Removed, record.Env = false, true, nil // the variables may be secrets
	var usage disk.Tally
	usage.Add(ctx, dir)
	record.DiskBytes = usage.Bytes
	if err := record.Save(dir); err != nil {
		return err
	}
	r.manager.mu.Lock()
	defer r.manager.mu.Unlock()
	r.manager.removed[r.id] = r.manager.newRun(record)
	return nil
}
