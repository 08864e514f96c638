package runs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"aether/coordsvc/wire"
	"aether/evidence"
	"aether/evidence/packet"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/mountfs"
	"aether/internal/snapshot"
	"aether/staging"
)

const eventsInEvidence = 1000

// Vault is where the run's evidence is kept.
func (r *Run) Vault() evidence.Vault {
	return evidence.Vault{Dir: filepath.Join(r.manager.Paths.evidence(), r.id), Store: r.checkout().Store,
		User: r.manager.RunUser, Scratch: r.manager.Paths.workbenches()}
}

// holdingWork runs a step that mounts, reads or removes the run's checkout, or
// writes its vault. Each run has its own lock, so none waits for another.
func (r *Run) holdingWork(ctx context.Context, step func() error) error {
	if err := r.work.Acquire(ctx, 1); err != nil {
		return err
	}
	defer r.work.Release(1)
	return step()
}

// withCheckout mounts the checkout for the length of use, unless it is mounted.
// The caller is holdingWork.
func (r *Run) withCheckout(use func(checkout.Checkout) error) error {
	if record := r.sidecar(); record.Removing || record.Removed {
		return fault.WrongState.Errorf("%s has been removed, and only its evidence is left", r.name)
	} else if record.Status == wire.StatusProvisioning {
		return r.stillStarting()
	} else if record.Assistant {
		return noWork(record)
	}
	tree := r.checkout()
	if mountfs.Mounted(tree.Merged) {
		return use(tree)
	}
	if err := tree.Mount(); err != nil {
		return err
	}
	return errors.Join(use(tree), tree.Unmount())
}

// capture records the run's work as a packet, of which the caller has filled in
// the origin and the reason. The caller is holdingWork.
func (r *Run) capture(ctx context.Context, p packet.Packet) (packet.Packet, error) {
	record, m := r.sidecar(), r.manager
	p.WorkspaceID, p.RunID, p.RunName, p.OwnerID, p.Objective = r.workspace.ID, r.id, r.name, r.owner.Name, record.Objective()
	secrets, err := r.secrets()
	if err != nil {
		return p, explainCapture(err)
	}
	records := evidence.Records{TerminalDir: r.terminalDir(), Secrets: secrets}
	events, err := m.Store.RunEvents(ctx, r.id, eventsInEvidence)
	p.EventBoundary, records.EventsCut, records.EventsError = events.Boundary, events.Cut, err
	for _, event := range events.List {
		records.Events = append(records.Events, DescribeEvent(event))
	}
	err = r.withCheckout(func(tree checkout.Checkout) (err error) {
		p, err = r.Vault().Capture(ctx, evidence.Request{Packet: p, Checkout: tree, Records: records,
			MaxBytes: m.Policy.MaxChangedBytes, Retention: m.Policy.Retention})
		return err
	})
	if err != nil {
		return p, explainCapture(err)
	}
	if err := r.Vault().TrimTranscripts(evidence.TranscriptBudget); err != nil {
		r.log.Warn("cannot drop old transcripts", "error", err)
	}
	if err := r.Vault().MergeSmallPacks(ctx, p.BaseRevision); err != nil {
		r.log.Warn("cannot merge the packs of the evidence", "error", err)
	}
	r.mayHaveWritten()
	return p, nil
}

func explainCapture(err error) error {
	if errors.Is(err, snapshot.ErrLimit) {
		return fmt.Errorf("cannot capture the run's work: %w, or have an administrator raise evidence.max_changed", err)
	}
	return fmt.Errorf("cannot capture the run's work: %w", err)
}

// captureLast records the work of a run whose command has ended, and notes in the
// sidecar whether that succeeded.
func (r *Run) captureLast(ctx context.Context) error {
	return r.holdingWork(ctx, func() error {
		record := r.sidecar()
		p, err := r.capture(ctx, packet.Packet{
			Origin: packet.Origin{Kind: packet.OriginServer, ID: "aetherd"}, Trigger: packet.TriggerFinish,
			IdempotencyKey: fmt.Sprint("finish-", record.Launches), Provenance: "the end of the run",
			NextAction: "review it with aether diff, and land it or discard it",
		})
		r.insist(func(s *staging.Sidecar) {
			if s.LastEvidence, s.CaptureFault = p.ID, ""; err != nil {
				s.LastEvidence, s.CaptureFault = "", err.Error()
			}
		})
		return err
	})
}

// settledWork returns the packet that has the run's work as it will stay, if
// the run has ended and there is one.
func (r *Run) settledWork() (p packet.Packet, found bool, err error) {
	record := r.sidecar()
	if record.Removed {
		packets, err := r.Vault().Packets()
		if len(packets) == 0 {
			return p, false, errors.Join(fault.NoSuchEvidence.Errorf("%s was removed with no evidence", r.name), err)
		}
		if i := slices.IndexFunc(packets, func(p packet.Packet) bool { return p.ID == record.LastEvidence }); i >= 0 {
			return packets[i], true, nil
		}
		return packets[len(packets)-1], true, err
	}
	if record.LastEvidence != "" {
		p, err = r.Vault().Packet(record.LastEvidence)
	}
	// While the checkout is there, a packet that is gone can be made again.
	return p, err == nil && p.Availability == packet.Available, nil
}

// Changes returns how the run's files differ from its base, as they are now.
func (r *Run) Changes(ctx context.Context) (changes evidence.Changes, err error) {
	if p, found, err := r.settledWork(); err != nil {
		return changes, err
	} else if found {
		return r.Vault().Changes(p)
	}
	err = r.holdingWork(ctx, func() error {
		return r.withCheckout(func(tree checkout.Checkout) (err error) {
			changes, err = r.Vault().LiveChanges(ctx, tree, r.manager.Policy.MaxChangedBytes)
			return err
		})
	})
	return changes, err
}

// Packet returns the run's packet whose ID starts with ref, or else its latest.
func (r *Run) Packet(ref string) (packet.Packet, error) {
	packets, err := r.Vault().Packets()
	if IsEvidenceRef(ref) {
		packets = slices.DeleteFunc(packets, func(p packet.Packet) bool { return !strings.HasPrefix(p.ID, ref) })
		if len(packets) > 1 {
			return packet.Packet{}, fault.Invalid.Errorf("%q names several packets; give more of the ID", ref)
		}
	}
	if len(packets) == 0 {
		return packet.Packet{}, errors.Join(fault.NoSuchEvidence.Errorf("%s has no evidence yet; it gets some when it reports, ends or is landed", r.name), err)
	}
	return packets[len(packets)-1], nil
}
