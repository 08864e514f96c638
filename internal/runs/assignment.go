package runs

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"aether/coordsvc/bell"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/staging"
)

// Missions has a say in what a run that has an assignment does. A run's locks may
// be held while it is asked.
type Missions interface {
	// CheckReport says why the run may not report an outcome, if so.
	CheckReport(r *Run, outcome string) error
	// Typed hears that a person is about to type to the run's agent.
	Typed(r *Run) error
	// Accepted lists the submissions that the run may have merged.
	Accepted(r *Run) []Submission
}

// Assigned is what a mission adds to a launch.
type Assigned struct {
	staging.Assignment
	// RunID is chosen beforehand, so that a launch that was cut short is known again.
	RunID string
	// Offered are commits of the store that the run is to know, by ref.
	Offered map[string]string
}

// LaunchAssigned is Launch for a mission.
func (m *Manager) LaunchAssigned(ctx context.Context, owner member.Member, dir string, options api.RunOptions, a Assigned, progress func(string)) (*Run, []string, error) {
	return m.launch(ctx, owner, dir, options, progress, func(l *launch) {
		l.draft.ID, l.draft.Assignment = a.RunID, &a.Assignment
		l.adjust = func(tree checkout.Checkout) error { return tree.Offer(a.Offered) }
	})
}

// Ring has a run's service, if it is awake, read the store again.
func (m *Manager) Ring(runID string) { bell.Ring(filepath.Join(m.Paths.Bells(), runID)) }

// Assignment is the run's place in a mission, or nil.
func (r *Run) Assignment() *staging.Assignment { return r.sidecar().Assignment }

// Fate is what a mission needs to know of one of its runs.
type Fate struct {
	Removed        bool
	Status, Reason string
	Report         *staging.Report // its last
}

// Fate returns it.
func (r *Run) Fate() Fate {
	s := r.sidecar()
	return Fate{s.Removed, s.Status, s.Reason, s.LastReport}
}

// Standing is what a run shows of its mission.
type Standing struct {
	Mission, Question string
	TakenOver, Stale  bool
}

// SetStanding replaces it.
func (r *Run) SetStanding(standing Standing) {
	r.mu.Lock()
	same := r.standing == standing
	r.mu.Unlock()
	if !same {
		r.note(func() { r.standing = standing })
	}
}

// describeAssignment adds to info. The caller holds mu.
func (r *Run) describeAssignment(info *api.Run) {
	if a := r.record.Assignment; a != nil {
		info.MissionID, info.Mission, info.Role, info.Stale = a.MissionID, r.standing.Mission, a.Role, r.standing.Stale
		info.Question, info.TakenOver = api.Text(r.standing.Question), r.standing.TakenOver && !wire.Finished(r.record.Status)
	}
}

// Dismiss is Stop by the run's mission. After an error it goes on trying, since
// nobody else will stop the run.
func (r *Run) Dismiss(ctx context.Context, why string) error {
	const patience = 10 * time.Second
	return r.pursue(ctx, "cannot stop the run", func(ctx context.Context) error {
		if err := r.stop(ctx, "stopped, as "+why, patience); !errors.Is(err, fault.NoSuchRun) {
			return err
		}
		return nil
	})
}

// typedTo lets a mission hold its worker for the person who types to it.
func (r *Run) typedTo() error {
	if !r.sidecar().IsWorker() {
		return nil
	}
	return r.manager.Missions.Typed(r)
}
