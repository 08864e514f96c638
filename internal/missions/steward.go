package missions

import (
	"errors"
	"os"
	"slices"
	"time"

	"aether/coordsvc/mission"
	"aether/coordsvc/store"
	"aether/coordsvc/wire"
	"aether/internal/runs"
)

// steward makes the host agree with the mission, whenever either has changed, until
// the mission is over and its last run is removed.
func (m *Mission) steward() {
	dismissed := map[string]bool{}
	for {
		var again <-chan time.Time
		if err := errors.Join(m.observe(), m.deliver()); err != nil && m.board.lifetime.Err() == nil {
			m.log.Error("cannot bring a mission up to date", "error", err)
			again = time.After(time.Second)
		}
		now := m.now()
		for _, attempt := range now.Attempts {
			if attempt.State == mission.AttemptReserved {
				m.launchWorker(attempt.RunID)
			}
		}
		for id, why := range now.Dismissed() {
			if run := m.board.Lookup(id); run != nil && !dismissed[id] && run.Fate().Status != wire.StatusProvisioning {
				dismissed[id] = true
				m.board.stewards.Go(func() { _ = run.Dismiss(m.board.lifetime, why) }) // it keeps trying
			}
		}
		if now.Over() && m.forget() {
			return
		}
		select {
		case <-m.board.lifetime.Done():
			return
		case <-m.stirred:
		case <-again:
		}
	}
}

// observe tells the mission what has become of its runs.
func (m *Mission) observe() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A run that stopped before it was dismissed has no new fate to come.
	for id := range m.now().Dismissed() {
		delete(m.observed, id)
	}
	news := map[string]runs.Fate{}
	for _, id := range m.now().Runs() {
		fate := runs.Fate{Removed: true}
		if run := m.board.Lookup(id); run != nil {
			fate = run.Fate()
		}
		if fate == m.observed[id] {
			continue
		}
		m.showStanding(id) // the run may be new
		if !m.launching[id] && fate.Status != wire.StatusProvisioning {
			news[id] = fate
		}
	}
	if len(news) == 0 && m.published {
		return nil
	}
	integrator := m.now().Integrator
	err := m.changeLocked(func(next *mission.Mission) error {
		for _, id := range next.Runs() {
			if fate, changed := news[id]; changed {
				next.Observe(id, m.facts(next, id, fate))
			}
		}
		return nil
	})
	for id, fate := range news {
		if err == nil {
			m.observed[id] = fate
		}
	}
	if back := m.now().Integrator; back != integrator { // what it reported meanwhile counts after all
		delete(m.observed, back)
	}
	return err
}

func (m *Mission) facts(of *mission.Mission, runID string, fate runs.Fate) mission.Facts {
	facts := mission.Facts{Exists: !fate.Removed, Status: fate.Status, Reason: fate.Reason}
	if fate.Report == nil || fate.Report.Receipt.ReportID == "" {
		return facts
	}
	receipt := fate.Report.Receipt
	facts.Report = &mission.Report{ID: receipt.ReportID, Outcome: receipt.Outcome, Summary: receipt.Summary, EvidenceID: receipt.EvidenceRef}
	facts.Changed = func() []string {
		var merged []string
		for _, foundation := range of.Foundations(of.AttemptOf(runID)) {
			merged = append(merged, foundation.Commit)
		}
		if run := m.board.Lookup(runID); run != nil {
			if paths, err := run.OwnChanges(m.board.lifetime, receipt.EvidenceRef, merged); err == nil {
				return paths
			}
		}
		return []string{"(files that cannot be listed)"} // and so are in no scope
	}
	return facts
}

// deliver moves the outbox into the integrator's inbox, as far as there is room.
func (m *Mission) deliver() (err error) {
	now := m.now()
	var delivered []string
	for _, letter := range now.Deliverable() {
		var stored bool
		stored, err = m.board.Store.Deliver(m.board.lifetime,
			store.Letter{Kind: letter.Kind, From: letter.From, To: now.Integrator, Body: letter.Body, Key: letter.Key}, letter.CorrelationID)
		if !stored {
			break
		}
		delivered = append(delivered, letter.Key)
	}
	if len(delivered) == 0 {
		return err
	}
	defer m.board.Ring(now.Integrator) // a wake that met the change below would be refused
	return errors.Join(err, m.change(func(next *mission.Mission) error {
		next.Outbox = slices.DeleteFunc(next.Outbox, func(letter mission.Letter) bool { return slices.Contains(delivered, letter.Key) })
		return nil
	}))
}

// forget deletes a mission that is over, once none of its runs is left.
func (m *Mission) forget() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	b, now := m.board, m.now()
	if len(m.launching) > 0 || slices.ContainsFunc(now.Runs(), func(id string) bool {
		run := b.Lookup(id)
		return run != nil && !run.Fate().Removed
	}) {
		return false
	}
	if err := errors.Join(b.Store.ForgetMission(b.lifetime, now.ID), os.RemoveAll(m.path())); err != nil {
		m.log.Warn("cannot delete a mission", "error", err) // the next daemon does
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.missions, now.ID)
	return true
}
