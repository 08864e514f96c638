package runs

import (
	"context"
	"time"

	"aether/internal/disk"
	"aether/staging"
)

// A live run rests between two measurements, and the longer the more files it
// has, so that measuring it takes about a hundredth of a core at most.
const (
	measureRest        = 2 * time.Second
	measureRestPerFile = 500 * time.Microsecond
	// Whoever stops a run waits for its last measurement.
	lastMeasurePatience = 2 * time.Second
)

// CheckRoom fails when the disk is too full for anything new, such as a run or an image.
func (m *Manager) CheckRoom() error { return disk.CheckRoom(m.Paths.State, m.Policy.MinFree) }

// measure walks all that the run has of its own.
func (r *Run) measure(ctx context.Context) disk.Usage { return r.tally(ctx, time.Time{}).Usage }

func (r *Run) tally(ctx context.Context, since time.Time) disk.Tally {
	tally := disk.Tally{Since: since}
	if !r.sidecar().Removed {
		tally.Add(ctx, r.rootfs().SnapshotDir(ctx))
		tally.Add(ctx, r.dir())
	}
	tally.Add(ctx, r.Vault().Dir)
	return tally
}

// measureLast is the figure for a run that has just ended.
func (r *Run) measureLast(ctx context.Context) int64 {
	ctx, cancel := context.WithTimeout(ctx, lastMeasurePatience)
	defer cancel()
	bytes := r.measure(ctx).Bytes
	if ctx.Err() != nil {
		return max(bytes, r.sidecar().DiskBytes)
	}
	return bytes
}

// remeasure corrects the figure of a run that is not live.
func (r *Run) remeasure(ctx context.Context) {
	if bytes := r.measure(ctx).Bytes; ctx.Err() == nil && bytes != r.sidecar().DiskBytes {
		r.insist(func(s *staging.Sidecar) { s.DiskBytes = bytes })
	}
}

// mayHaveWritten has a live run measured again soon.
func (r *Run) mayHaveWritten() { r.wrote.Send() }

// watchDisk keeps a live run's figure fresh, so that listing runs walks nothing.
// Once the figure stands still, it sleeps until the run shows a sign of life.
func (s *session) watchDisk() {
	for r := s.run; ; {
		_, printed := s.terminal.LastOutput()
		usage := r.measure(s.ctx)
		if !s.noteDisk(usage) {
			select {
			case <-s.ctx.Done():
			case <-printed:
			case <-r.wrote:
			}
		}
		select {
		case <-s.ctx.Done():
			return
		case <-time.After(measureRest + time.Duration(usage.Files)*measureRestPerFile):
		}
	}
}

// noteDisk reports whether a figure is news. It is not worth a write of its own.
func (s *session) noteDisk(usage disk.Usage) bool {
	r, bytes := s.run, usage.Bytes
	s.files.Store(usage.Files)
	r.saving.Lock()
	defer r.saving.Unlock()
	news := s.ctx.Err() == nil && bytes != r.sidecar().DiskBytes
	if news {
		r.note(func() { r.record.DiskBytes = bytes })
	}
	return news
}
