// Package await waits for a file, a process or another goroutine, without a
// thread and without polling.
package await

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// Readable returns once file could be read or accepted from, and does neither.
// The file must be non-blocking. Its read deadline applies.
func Readable(file *os.File) error {
	raw, err := file.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Read(func(fd uintptr) bool {
		for {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			if !errors.Is(err, unix.EINTR) {
				return ready > 0
			}
		}
	})
}

// Exit returns a channel that is closed once a process has ended. It need not
// be a child of this one.
func Exit(pid int) <-chan struct{} {
	ended := make(chan struct{})
	fd, err := unix.PidfdOpen(pid, unix.PIDFD_NONBLOCK)
	go func() {
		defer close(ended)
		if err == nil {
			pidfd := os.NewFile(uintptr(fd), "pidfd")
			defer pidfd.Close()
			_ = Readable(pidfd) // it has no deadline
		}
	}()
	return ended
}
