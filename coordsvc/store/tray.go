package store

import (
	"encoding/json"
	"io"
	"time"
)

// The tray lets many senders share one commit. A service that must wait for the
// write lock leaves its letter there, and whoever stores a new letter meanwhile
// stores the waiting ones with it. At its own turn the sender finds its key used,
// and has nothing to write.
//
// The tray is only the content of the lock file, and is never synced. Nothing
// depends on it: a letter that goes missing is stored by its sender.
const (
	maxTrayBytes = 1 << 20
	// A letter that is older may be of a sender that died, and was given up long ago.
	trayPatience = time.Second
)

type waitingLetter struct {
	Letter
	Since time.Time
}

func (s *Store) leaveInTray(letter waitingLetter) {
	if size, err := s.lock.Seek(0, io.SeekEnd); err == nil && size < maxTrayBytes {
		_ = json.NewEncoder(s.lock).Encode(letter)
	}
}

// emptyTray needs the write lock.
func (s *Store) emptyTray(now time.Time) (letters []Letter, err error) {
	size, err := s.lock.Seek(0, io.SeekEnd)
	if size == 0 {
		return nil, err
	}
	for lines := json.NewDecoder(io.NewSectionReader(s.lock, 0, maxTrayBytes)); ; {
		var one waitingLetter
		if lines.Decode(&one) != nil {
			return letters, s.lock.Truncate(0)
		}
		if now.Sub(one.Since).Abs() < trayPatience {
			letters = append(letters, one.Letter)
		}
	}
}
