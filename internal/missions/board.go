// Package missions keeps the host's missions: it stores them, starts and stops
// their runs, and delivers their mail. The rules are in coordsvc/mission.
//
// A mission's file is the truth, and only root can write it. Everything else, the
// runs and the database's copy, is brought into line with it, after a crash too.
package missions

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aether/coordsvc/store"
	"aether/internal/api"
	"aether/internal/fault"
	"aether/internal/member"
	"aether/internal/runs"
)

// Board has all missions. It stands in for its manager before the coordination services.
type Board struct {
	*runs.Manager
	// MayStart says why no run may be started in a member's absence, if so. Set it before Resume.
	MayStart func(context.Context, member.Member) error
	dir      string

	lifetime context.Context
	end      context.CancelFunc
	stewards sync.WaitGroup

	mu       sync.Mutex
	missions map[string]*Mission
}

// Open reads the missions, and gives them their say in the manager's runs. They
// act only after Resume.
func Open(manager *runs.Manager) (*Board, error) {
	b := &Board{Manager: manager, dir: filepath.Join(manager.Paths.State, "missions"), missions: map[string]*Mission{}}
	b.lifetime, b.end = context.WithCancel(context.Background())
	if err := os.MkdirAll(b.dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(b.dir)
	for _, entry := range entries {
		path := filepath.Join(b.dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") { // a write that was cut short
			_ = os.Remove(path)
		} else if r, err := load(path); err != nil {
			slog.Error("leaving a mission alone", "error", err)
		} else {
			b.missions[r.ID] = b.newMission(r)
		}
	}
	manager.Missions = b
	return b, err
}

// Resume takes up the missions' duties, once the manager has its runs.
func (b *Board) Resume() {
	for _, m := range b.all() {
		// Before any new report can replace one that the last daemon had no time to pass on.
		if err := m.observe(); err != nil {
			m.log.Error("cannot bring a mission up to date", "error", err) // the steward tries again
		}
		b.stewards.Go(m.steward)
	}
}

// Close lets go of the missions, whose runs keep running.
func (b *Board) Close() {
	b.end()
	b.stewards.Wait()
}

func (b *Board) all() []*Mission {
	b.mu.Lock()
	all := slices.Collect(maps.Values(b.missions))
	b.mu.Unlock()
	slices.SortFunc(all, func(x, y *Mission) int { return x.now().CreatedAt.Compare(y.now().CreatedAt) })
	return all
}

// Of returns the mission that a run is in, or nil.
func (b *Board) Of(r *runs.Run) *Mission {
	if r == nil || r.Assignment() == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.missions[r.Assignment().MissionID]
}

// visible lists the member's missions, oldest first. Root has everybody's.
func (b *Board) visible(v runs.View) []*Mission {
	return slices.DeleteFunc(b.all(), func(m *Mission) bool { return v.Member.UID != 0 && m.now().Member.UID != v.Member.UID })
}

// List describes them.
func (b *Board) List(v runs.View) []api.Mission {
	list := []api.Mission{}
	for _, m := range b.visible(v) {
		list = append(list, m.now().describe())
	}
	return list
}

// Find returns one of them by its ID or name, or by a reference to one of its runs.
// A name that was used again means the latest.
func (b *Board) Find(v runs.View, ref string) (*Mission, error) {
	visible := b.visible(v)
	for _, m := range slices.Backward(visible) {
		if now := m.now(); now.ID == ref || now.Name == ref && now.Member.UID == v.Member.UID {
			return m, nil
		}
	}
	if run, err := v.FindWork(ref); err == nil && slices.Contains(visible, b.Of(run)) {
		return b.Of(run), nil
	}
	return nil, fault.NoSuchMission.Errorf("there is no mission %q; aether mission show lists yours", ref)
}

// RunChanged implements [runs.Listener].
func (b *Board) RunChanged(r *runs.Run) {
	if m := b.Of(r); m != nil {
		m.stir()
	}
}

// Event implements [runs.Listener]. An acknowledgement makes room for waiting mail.
func (b *Board) Event(e store.Event) {
	if e.Kind == store.EventMailAcked {
		b.RunChanged(b.Lookup(e.PeerID))
	}
}
