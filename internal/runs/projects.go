package runs

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"aether/containerd"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/landing"
	"aether/internal/profile"
)

// Project is the member's repository around dir.
func (v View) Project(ctx context.Context, dir string, caller api.Caller) (profile.Project, error) {
	source, err := checkout.Inspect(ctx, v.Member, dir, "", caller.GitEnv())
	return v.project(v.Member, source, caller), err
}

// Profile describes what the member's next run in a project would be given.
func (v View) Profile(ctx context.Context, project profile.Project) (api.Profile, error) {
	p, err := project.Load()
	if err != nil {
		return api.Profile{}, err
	}
	plan, err := p.Plan(ctx, v.userOf(v.Member))
	if err != nil {
		plan.Notes = append(plan.Notes, err.Error())
	}
	p.Image = cmp.Or(p.Image, v.defaultImage(v.Member))
	return p.Describe(plan.Notes), nil
}

// DropCaches empties a project's CachesDir, unless a run is using it.
func (m *Manager) DropCaches(dir string) error {
	trash, err := os.MkdirTemp(m.Paths.workbenches(), "caches")
	if err != nil {
		return err
	}
	return errors.Join(m.moveUnused(dir, filepath.Join(trash, "gone")), os.RemoveAll(trash))
}

// moveUnused holds the manager's lock, so that no launch can begin to use the caches meanwhile.
func (m *Manager) moveUnused(dir, to string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range m.runs {
		record := r.sidecar()
		if (!wire.Finished(record.Status) || record.Ending != nil) &&
			slices.ContainsFunc(record.Profile.Caches, func(cache containerd.Mount) bool { return filepath.Dir(cache.Source) == dir }) {
			return fault.WrongState.Errorf("%s is using the caches; try again once it has ended", r.name)
		}
	}
	if err := os.Rename(dir, to); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// expireCaches drops the dependency caches that have gone unused for as long as evidence is kept.
func (v View) expireCaches() (err error) {
	for _, dir := range v.Paths.projects().Unused(v.Member.UID, v.Policy.Retention) {
		if failure := v.DropCaches(dir); !errors.Is(failure, fault.WrongState) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// noteDefaults tells the member when what has landed changes their later runs.
func noteDefaults(ctx context.Context, l *landing.Landing, commit string) {
	file := ":" + api.DefaultsFile
	if found, err := l.Bench.Lookup(ctx, []string{l.Target.Commit() + file, commit + file}); err == nil && found[0] != found[1] {
		l.Notes = append(l.Notes, "this changes "+api.DefaultsFile+", which your later runs follow; check it with: aether profile")
	}
}
