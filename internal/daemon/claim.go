package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// claim makes this process the only daemon of a state directory, for as long as
// the file that it returns is open.
func claim(dir string) (*os.File, error) {
	if os.Geteuid() != 0 {
		return nil, errors.New("aetherd mounts checkouts and starts containers, so it must run as root; use sudo")
	}
	unix.Umask(0o022)
	if err := os.MkdirAll(dir, 0o711); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, "lock"), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if !lockSoon(lock) {
		lock.Close()
		return nil, fmt.Errorf("another aetherd is using %s; stop it, or give this one a directory of its own", dir)
	}
	return lock, nil
}

// lockSoon tries for a second. A child that a killed daemon had just forked
// shares its lock, until that child runs its own program.
func lockSoon(lock *os.File) bool {
	for range 100 {
		if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) == nil {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}
