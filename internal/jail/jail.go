// Package jail starts unprivileged host programs in a file system that holds
// only /usr and the directories that they were given. It is how Git works on
// directories that only root can reach, and on data that a run wrote. Nothing
// is mounted on the host, so a crash leaves nothing to clean up.
package jail

import (
	"fmt"
	"os/exec"
	"syscall"

	"aether/internal/member"
	"aether/internal/thread"
)

// Bind shows a host file or directory inside the jail.
type Bind struct {
	Source, Target string
	Writable       bool
	// Memory, in place of a Source, gives an empty directory that holds so many
	// bytes, and goes with the jail.
	Memory int
}

// A Jail is a thread in a mount namespace of its own, which starts processes
// on request. They are killed when the jail closes or this process dies.
type Jail struct {
	user     member.User
	requests chan func()
}

// Open makes a jail whose processes run as user. It needs root.
func Open(user member.User, binds ...Bind) (*Jail, error) {
	j := &Jail{user: user, requests: make(chan func())}
	entered := make(chan error)
	thread.Go(func() {
		err := enter(binds)
		entered <- err
		if err != nil {
			return
		}
		for request := range j.requests {
			request()
		}
	})
	if err := <-entered; err != nil {
		return nil, fmt.Errorf("cannot make a private file system: %w", err)
	}
	return j, nil
}

// Start starts cmd inside the jail. Its paths are the jail's.
func (j *Jail) Start(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Credential: &syscall.Credential{Uid: j.user.UID, Gid: j.user.GID},
		Setsid:     true,
		Pdeathsig:  syscall.SIGKILL,
	}
	started := make(chan error)
	j.requests <- func() { started <- cmd.Start() }
	return <-started
}

// Close ends the jail.
func (j *Jail) Close() { close(j.requests) }
