package radar

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"aether/internal/await"
)

const (
	// Every watch fires once and is armed again by the scan that it causes, so a
	// run that writes without end cannot flood the queue.
	changes = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MODIFY | unix.IN_ATTRIB |
		unix.IN_CLOSE_WRITE | unix.IN_ONESHOT

	// Files are watched only for writes through hard links; this many per run.
	maxFileWatches = 1000
)

var errShareUsed = errors.New("one run gets a quarter of the host's watches")

// inotify is one kernel queue for all runs: a user may have only 128 of them.
type inotify struct {
	file *os.File
	fd   int
	// perRun is the most watches that one run gets, of those that the host allows.
	perRun int

	mu     sync.Mutex // held from adding a watch until it is in owners
	owners map[int]*watches
}

func newInotify() (*inotify, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("cannot watch files: %w; raise fs.inotify.max_user_instances", err)
	}
	n := &inotify{file: os.NewFile(uintptr(fd), "inotify"), fd: fd, perRun: hostWatches() / 4, owners: map[int]*watches{}}
	go n.read()
	return n, nil
}

func hostWatches() int {
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	limit, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	return cmp.Or(limit, 8192) // the kernel's least default
}

func (n *inotify) read() {
	buffer := make([]byte, 64<<10)
	for {
		length, err := n.file.Read(buffer)
		if err != nil {
			return
		}
		n.mu.Lock()
		for events := buffer[:length]; len(events) >= unix.SizeofInotifyEvent; {
			n.dispatch(int(int32(binary.NativeEndian.Uint32(events))), binary.NativeEndian.Uint32(events[4:]))
			events = events[unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:]):]
		}
		n.mu.Unlock()
	}
}

func (n *inotify) dispatch(descriptor int, mask uint32) {
	if mask&unix.IN_Q_OVERFLOW != 0 {
		for _, owner := range n.owners {
			owner.changed.Send()
		}
	} else if owner := n.owners[descriptor]; owner != nil {
		owner.changed.Send()
	}
}

// watches are those of one run. Only that run's goroutine calls its methods.
type watches struct {
	*inotify
	changed await.Nudge

	armed, previous map[int]bool
	files           int
	failure         error // the first of this round
}

func (n *inotify) newWatches() *watches {
	return &watches{inotify: n, changed: await.NewNudge()}
}

// begin starts a round, in which every watch that is still wanted is named again.
func (w *watches) begin() {
	w.previous, w.armed, w.files, w.failure = w.armed, map[int]bool{}, 0, nil
}

// end drops the watches that the round did not name, and reports whether any
// of those that it did could not be set.
func (w *watches) end() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for descriptor := range w.previous {
		if !w.armed[descriptor] {
			delete(w.owners, descriptor)
			_, _ = unix.InotifyRmWatch(w.fd, uint32(descriptor)) // gone already, if it fired
		}
	}
	return w.failure
}

func (w *watches) WatchFile(file *os.File) {
	if w.files++; w.files <= maxFileWatches {
		w.WatchDir(file)
	}
}

// WatchDir names the file by descriptor, since a path could be swapped for a symlink.
func (w *watches) WatchDir(file *os.File) {
	w.mu.Lock()
	defer w.mu.Unlock()
	descriptor, err := 0, errShareUsed
	if len(w.armed) < w.perRun {
		descriptor, err = unix.InotifyAddWatch(w.fd, fmt.Sprintf("/proc/self/fd/%d", file.Fd()), changes)
	}
	if err == nil {
		w.owners[descriptor], w.armed[descriptor] = w, true
	} else if w.failure == nil {
		w.failure = fmt.Errorf("edits are seen late, as files cannot be watched (%w); raise fs.inotify.max_user_watches", err)
	}
}
