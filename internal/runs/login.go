package runs

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"aether/containerd"
	"aether/internal/login"
	"aether/internal/login/keeper"
	"aether/staging"
)

// logins are the followers of a live run's logins. The run's lifecycle lock guards them.
type logins struct {
	stop      context.CancelFunc
	following sync.WaitGroup
}

func loginsOf(s staging.Sidecar) []login.Login {
	if s.Harness == nil {
		return nil
	}
	return s.Harness.Logins
}

// followLogins keeps the run logged in until dropLogins. The channels tell when
// each login is ready.
func (r *Run) followLogins() (ready []chan keeper.Status) {
	record := r.sidecar()
	if len(loginsOf(record)) == 0 {
		return nil
	}
	trusted, _ := os.ReadFile(r.certificatesFile()) // without them, a renewal says what it lacks
	var ctx context.Context
	ctx, r.logins.stop = context.WithCancel(r.manager.lifetime)
	for i, source := range loginsOf(record) {
		follower := keeper.Follower{Login: source, Member: record.Member, Certificates: trusted, Home: r.loginHome(i), Log: r.log,
			Detach: func(pid int) { r.detach(ctx, fmt.Sprint("login", pid), pid) }}
		started := make(chan keeper.Status, 1)
		ready = append(ready, started)
		r.logins.following.Go(func() { follower.Follow(ctx, started) })
	}
	return ready
}

// logIn gives a run that is about to start its logins, and returns notes for the member.
func (r *Run) logIn(ctx context.Context) (notes []string) {
	for i, started := range r.followLogins() {
		select {
		case status := <-started:
			notes = append(notes, status.Notes...)
			if source := loginsOf(r.sidecar())[i]; status.Absent && source.Remedy != "" {
				notes = append(notes, fmt.Sprintf("the run is not logged in, as %s holds no login; %s", source.Path, source.Remedy))
			}
		case <-ctx.Done():
		case <-r.manager.lifetime.Done():
		}
	}
	return notes
}

// dropLogins takes the logins out of a run whose container is gone.
func (r *Run) dropLogins(ctx context.Context) {
	if r.logins.stop != nil {
		r.logins.stop()
	}
	r.logins.following.Wait()
	for i, source := range loginsOf(r.sidecar()) {
		if err := r.loginHome(i).Withdraw(ctx, source.Spec); err != nil {
			r.log.Warn("a login stays in the run until it is removed", "file", source.File, "error", err)
		}
	}
}

func (r *Run) loginHome(i int) keeper.Home {
	user := r.sidecar().User
	return keeper.Home{Root: r.rootfs().Path(), Path: containerd.Home(user), User: user, Mark: filepath.Join(r.dir(), fmt.Sprint("login-", i))}
}
