package evidence

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"aether/evidence/packet"
	"aether/internal/checkout"
)

// Expiry is what Expire did.
type Expiry struct {
	Expired int // packets that it turned into tombstones
	Left    int // packets and tombstones in the vault
	// Spared says that a packet was due, and was kept as asked.
	Spared bool
}

// Expire turns each packet whose time has come into a tombstone, except those
// to spare, and deletes the tombstones that have stood for retention.
func (v Vault) Expire(ctx context.Context, spare []string, retention time.Duration) (result Expiry, err error) {
	packets, err := v.Packets()
	if err != nil {
		return result, err
	}
	now := time.Now().UTC()
	var kept []packet.Packet
	for _, p := range packets {
		switch {
		case p.Availability == packet.Expired && now.After(p.ExpiredAt.Add(retention)):
			err = errors.Join(err, v.forget(p.ID))
			continue
		case p.Availability == packet.Expired:
		case now.Before(p.ExpiresAt) || slices.Contains(spare, p.ID):
			kept, result.Spared = append(kept, p), result.Spared || !now.Before(p.ExpiresAt)
		default:
			if err := v.bury(p, now); err != nil {
				return result, err
			}
			result.Expired++
		}
		result.Left++
	}
	if result.Expired > 0 {
		err = errors.Join(err, v.prune(ctx, kept))
	}
	return result, err
}

func (v Vault) bury(p packet.Packet, now time.Time) error {
	p.Availability, p.ExpiredAt, p.UpdatedAt = packet.Expired, now, now
	p.RetainedRevision, p.Repositories, p.ChangedFiles = "", nil, nil
	for i := range p.Sources {
		p.Sources[i] = packet.Source{Name: p.Sources[i].Name, Reason: packet.Expired}
	}
	if err := v.save(p); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(filepath.Join(v.gitDir(), refPrefix, p.ID)),
		os.RemoveAll(filepath.Join(v.packetDir(p.ID), transcriptFile)), os.RemoveAll(filepath.Join(v.packetDir(p.ID), eventsFile)))
}

// prune replaces the vault's packs by one that has only what is kept.
func (v Vault) prune(ctx context.Context, kept []packet.Packet) error {
	if len(kept) == 0 {
		return os.RemoveAll(v.gitDir())
	}
	var revisions []string
	for _, p := range kept {
		for _, r := range p.Repositories {
			revisions = slices.AppendSeq(append(revisions, r.Commit, r.Head), maps.Values(r.Refs))
		}
	}
	bases, err := checkout.Bases(v.Store)
	if err != nil {
		return err
	}
	for _, base := range bases {
		revisions = append(revisions, "^"+base)
	}
	return v.repack(ctx, kept[0].BaseRevision, func(string) bool { return true }, revisions, "--revs", "--local")
}
