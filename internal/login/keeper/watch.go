package keeper

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"aether/internal/await"
)

// watcher hears of changes in a login's directory. It only makes a keeper
// prompt: what it misses, the next glance finds.
type watcher struct {
	path    string
	inotify int
	changed await.Nudge
}

func watch(ctx context.Context, path string) watcher {
	w := watcher{path: path, changed: await.NewNudge()}
	var err error
	if w.inotify, err = unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC); err != nil {
		return w
	}
	events := os.NewFile(uintptr(w.inotify), "inotify")
	context.AfterFunc(ctx, func() { events.Close() })
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			if _, err := events.Read(buffer); err != nil {
				return
			}
			w.changed.Send()
			time.Sleep(200 * time.Millisecond) // a database changes with every word of a conversation
		}
	}()
	return w
}

// await returns after a change, or after a glance.
func (w watcher) await(ctx context.Context) {
	// Any of these may be new. None of the events is one that a look causes.
	_, _ = unix.InotifyAddWatch(w.inotify, filepath.Dir(w.path), unix.IN_MOVED_TO)
	_, _ = unix.InotifyAddWatch(w.inotify, w.path, unix.IN_MODIFY|unix.IN_DELETE_SELF)
	_, _ = unix.InotifyAddWatch(w.inotify, w.path+"-wal", unix.IN_MODIFY)
	select {
	case <-w.changed:
		time.Sleep(20 * time.Millisecond) // for the writer to finish
	case <-time.After(glance):
	case <-ctx.Done():
	}
}
