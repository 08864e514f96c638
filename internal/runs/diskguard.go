package runs

import (
	"context"
	"syscall"
	"time"

	"aether/internal/disk"
)

const reasonDisk = "it was filling the disk; make room, or stop it"

// guardDisk pauses the runs that eat into the room kept for everybody's evidence.
func (m *Manager) guardDisk() {
	guard := disk.Guard{Dir: m.Paths.State, MinFree: m.Policy.MinFree, Writers: func() (writers []disk.Writer) {
		for _, r := range m.all() {
			// A paused run is thawed when it is told to stop.
			if s, _, err := r.live(); err == nil && s.ctx.Err() == nil && (!r.sidecar().Paused || r.sidecar().Ending != nil) {
				writers = append(writers, writer{s})
			}
		}
		return writers
	}}
	guard.Watch(m.lifetime)
}

// writer is a session as a [disk.Writer].
type writer struct{ *session }

func (w writer) Written() int64 { return w.task.Load().Written() }

func (w writer) Measured() disk.Usage {
	return disk.Usage{Bytes: w.run.sidecar().DiskBytes, Files: w.files.Load()}
}

func (w writer) Measure(ctx context.Context, since time.Time) disk.Tally {
	tally := w.run.tally(ctx, since)
	w.noteDisk(tally.Usage)
	return tally
}

// Hold kills what nobody could resume: a landing's test, or a run that is being stopped.
func (w writer) Hold(ctx context.Context) {
	r := w.run
	var err error
	if record := r.sidecar(); record.Ending != nil || record.Verification {
		r.log.Warn("killing the run, which is filling the disk")
		err = w.task.Load().Signal(w.ctx, syscall.SIGKILL)
	} else {
		r.log.Warn("pausing the run, which is filling the disk")
		err = r.transition(func() error { return r.setPaused(ctx, true, reasonDisk) })
	}
	if err != nil && w.ctx.Err() == nil {
		r.log.Error("cannot keep the run from filling the disk", "error", err)
	}
}
