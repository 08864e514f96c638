package store

import (
	"context"
	"encoding/json"
	"io"
	"time"
)

// The tray lets many senders share one commit. A service that finds the write lock
// taken leaves its letter there. The first to do so queues for the lock, stores all
// the letters with its own, and rings the others, who then find their keys used.
//
// The tray is only the content of the lock file, and is never synced. Nothing
// depends on it: a sender whose letter is not stored in time queues for the lock too.
const (
	maxTrayBytes = 1 << 20
	trayWait     = 50 * time.Millisecond
	// A letter that is older may be of a sender that died, and was given up long ago.
	trayExpiry = time.Second
)

type waitingLetter struct {
	Letter
	Since time.Time
}

// leaveInTray reports whether the letter now lies behind another.
func (s *Store) leaveInTray(letter waitingLetter) (behind bool) {
	size, err := s.lock.Seek(0, io.SeekEnd)
	return err == nil && size < maxTrayBytes && json.NewEncoder(s.lock).Encode(letter) == nil && size > 0
}

// awaitInTray returns the message, if another service stores it soon.
func (s *Store) awaitInTray(ctx context.Context, letter waitingLetter, sender Sender) (_ message, stored bool) {
	rung := sender.Rung()
	if !s.leaveInTray(letter) {
		return message{}, false
	}
	for late := time.After(trayWait); ; {
		select {
		case <-late:
			return message{}, false
		case <-rung:
			rung = sender.Rung()
		}
		if m, err := read(ctx, s, func(t tx) (message, error) { return t.sent(letter.Letter) }); err != nil || m.ID != "" {
			return m, err == nil
		}
	}
}

// emptyTray returns the letters of all but self, whose own must not outlive a
// refusal. It needs the write lock.
func (s *Store) emptyTray(self string) (letters []Letter, err error) {
	if size, err := s.lock.Seek(0, io.SeekEnd); size == 0 {
		return nil, err
	}
	for lines := json.NewDecoder(io.NewSectionReader(s.lock, 0, maxTrayBytes)); ; {
		var one waitingLetter
		if lines.Decode(&one) != nil {
			return letters, s.lock.Truncate(0)
		}
		if one.From != self && s.now().Sub(one.Since).Abs() < trayExpiry {
			letters = append(letters, one.Letter)
		}
	}
}
