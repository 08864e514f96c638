package missions

import (
	"errors"
	"log/slog"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"

	"aether/coordsvc/mission"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/await"
	"aether/internal/durable"
	"aether/internal/runs"
)

// Mission is one that the daemon keeps.
type Mission struct {
	board   *Board
	log     *slog.Logger
	current atomic.Pointer[state]
	stirred await.Nudge
	shown   atomic.Int64 // the news that plan show last gave

	// mu is held through a change. It may be held while a run's locks are taken, so
	// take it with none of them.
	mu        sync.Mutex
	published bool                 // the database agrees with the file
	launching map[string]bool      // by run ID
	observed  map[string]runs.Fate // by run ID
}

// state is a record, and a channel that is closed when there is a newer one.
type state struct {
	*record
	replaced chan struct{}
}

func (b *Board) newMission(r *record) *Mission {
	m := &Mission{board: b, log: slog.With("mission", r.ID), stirred: await.NewNudge(),
		launching: map[string]bool{}, observed: map[string]runs.Fate{}}
	m.current.Store(&state{r, make(chan struct{})})
	return m
}

func (m *Mission) now() *state { return m.current.Load() }

func (m *Mission) path() string { return filepath.Join(m.board.dir, m.now().ID+".json") }

// Plan describes the mission.
func (m *Mission) Plan() mission.Plan { return m.now().Plan() }

// stir has the steward look at the mission again.
func (m *Mission) stir() { m.stirred.Send() }

// change applies a step to a copy of the mission and, unless that fails, makes the
// copy durable and then current.
func (m *Mission) change(step func(*mission.Mission) error) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.changeLocked(step)
}

func (m *Mission) changeLocked(step func(*mission.Mission) error) (err error) {
	before := m.now()
	next := *before.record
	if next.Mission, err = before.Clone(); err != nil {
		return err
	}
	if err := step(next.Mission); err != nil {
		return err
	}
	if next.Over() {
		next.Grant = api.RunOptions{}
	}
	if m.published && reflect.DeepEqual(&next, before.record) {
		return nil
	}
	// A wake that saw the mission as it was is written before this goes on.
	release, err := m.board.Store.Hold(next.ID)
	if err != nil {
		return err
	}
	defer release()
	if err := durable.WriteJSON(m.path(), next); err != nil {
		return err
	}
	m.current.Store(&state{&next, make(chan struct{})})
	close(before.replaced)
	defer m.stir()
	err = m.publish(!reflect.DeepEqual(before.Plan(), next.Plan()))
	for _, id := range next.Runs() {
		m.showStanding(id)
	}
	return err
}

// publish brings the database's copy up to date. The caller holds mu.
func (m *Mission) publish(announce bool) error {
	now := m.now()
	assignments := map[string]wire.Assignment{}
	for _, id := range now.Runs() {
		assignments[id] = now.Assignment(id)
	}
	var events []store.Event
	if announce {
		events = append(events, store.Event{Kind: store.EventMissionChanged, RunID: now.Integrator, Subject: now.ID, Detail: now.Phase})
	}
	changed, err := m.board.Store.SetAssignments(m.board.lifetime, assignments, now.News, events...)
	if m.published = err == nil; err != nil {
		return errors.Join(errors.New("the change is saved, but its runs do not know of it yet"), err)
	}
	for _, id := range changed {
		m.board.Ring(id)
	}
	m.board.Notify()
	return nil
}

// showStanding has a run's properties tell of the mission. The caller holds mu.
func (m *Mission) showStanding(runID string) {
	run, now := m.board.Lookup(runID), m.now()
	if run == nil {
		return
	}
	standing := runs.Standing{Mission: now.Name}
	if attempt := now.AttemptOf(runID); attempt != nil {
		standing.TakenOver = attempt.TakenOver
	} else if runID != now.Integrator {
		standing.Stale = true
	} else if open := now.OpenQuestions(); len(open) > 0 && !now.Over() {
		standing.Question = open[0].Body
	}
	run.SetStanding(standing)
}
