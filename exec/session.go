package exec

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"aether/exec/brain"
	"aether/exec/checkpoint"
	"aether/exec/control"
	"aether/exec/definition"
	"aether/exec/driver"
	"aether/exec/frame"
	"aether/exec/progress"
	"aether/exec/redact"
	"aether/exec/tools"
	"aether/exec/tree"
	"aether/exec/warden"
	"aether/internal/await"
)

const bridgeProtocol = 4

// session is one process's part in a run. The main goroutine does the work (work.go).
// Others read the brain (pump), obey controls (controls.go) and stop it (stop.go).
type session struct {
	*options
	id          string
	started     time.Time
	interrupted context.Context
	redactor    *redact.Redactor
	family      warden.Family
	repository  tree.Repository
	choice      driver.Choice
	toolbox     *tools.Toolbox
	frames      *frame.Writer
	reporter    progress.Reporter
	ledger      *control.Ledger // the controlling goroutine's

	// These are protocol 2's.
	agent      *definition.Definition
	tree       *tree.Tree
	checkpoint *checkpoint.File
	memories   []json.RawMessage
	recording  sync.Mutex // covers the parts of record that change
	record     checkpoint.Record

	// These are the main goroutine's.
	callIDs map[string]bool
	written []string
	done    frame.Fields // the brain's last word
	fault   string       // why the brain or the host failed

	// turn is held through a tool call and through a control, so that no call
	// begins or goes on after a pause is acknowledged. It covers brain and paused.
	turn           sync.Mutex
	brain          brain.Brain
	paused         bool
	abandonControl atomic.Pointer[context.CancelFunc] // ends the wait for the latest acknowledgement
	working        atomic.Bool                        // the brain is neither done nor dead
	wake           await.Nudge                        // paused or working has changed

	ctx     context.Context // ends when the session is stopped, or over
	cancel  context.CancelFunc
	ending  sync.Mutex // covers stopped, and the call of cancel
	stopped *stop
}

// run writes every frame of the session, and returns the exit status.
func (s *session) run() int {
	s.ctx, s.cancel = context.WithCancel(context.Background())
	s.reporter = progress.Reporter{To: frame.NewOutlet(os.Stderr), Live: term.IsTerminal(int(os.Stderr.Fd()))}
	s.frames = &frame.Writer{Version: s.version, Session: s.id, Workspace: s.repository.Root, Redactor: s.redactor,
		Outlet: frame.NewOutlet(os.Stdout), Observe: s.reporter.Frame}
	defer s.flush()
	s.frames.Write(frame.Session, s.introduction())
	if s.resume != "" && s.version == 1 {
		s.frames.Write(frame.ControlResult, frame.Fields{"action": control.Resume, "accepted": false,
			"error": "unsupported in aether.exec/1", "requested_session": s.resume})
		s.frames.Write(frame.Terminal, frame.Fields{"ok": false, "exit_code": exitUsage, "reason": "resume-unsupported"})
		s.reporter.Error("--resume needs --exec-protocol 2")
		return exitUsage
	}
	go s.frames.Outlet.Watch(os.Stdout)
	go s.watch()
	return s.finish(s.work())
}

func (s *session) introduction() frame.Fields {
	r := s.repository
	fields := frame.Fields{
		"session": s.id, "bridge_protocol": bridgeProtocol, "control_protocol": control.Protocol(s.version),
		"repository": frame.Fields{"root": r.Root, "git": r.Git,
			"head": frame.OrNull(r.Head), "branch": frame.OrNull(r.Branch), "remote": frame.OrNull(r.Remote)},
		"backend": s.choice.Backend, "model": frame.OrNull(s.choice.Model),
		"max_uvt": frame.OrNull(s.choice.MaxUVT), "effort": frame.OrNull(s.choice.Effort),
		"permissions": frame.Fields{"mode": s.envelope.Permission, "explicit_decisions": true,
			"agent_network_tools": "disabled", "agent_shell_tools": "disabled", "remote_shell": "disabled"},
		"tools": s.envelope.Tools, "capability_packs": s.envelope.Packs,
		"warnings": append([]string{}, s.choice.Warnings...), "verification_command": frame.OrNull(s.testCommand),
	}
	if s.version == 2 {
		var mode any
		if s.resuming() {
			mode = "workspace-checkpoint"
		}
		fields["agent_definition"] = s.record.Agent
		fields["checkpoint"] = frame.Fields{"protocol": checkpoint.Protocol, "generation": s.record.Generation, "resumed": s.resuming(),
			"resume_mode": mode, "authority_expires_at": s.record.Authority.ExpiresAt, "workspace": s.record.Workspace}
	}
	return fields
}

func (s *session) assignment() brain.Assignment {
	task := s.task
	if s.agent != nil {
		task += fmt.Sprintf("\n\nInstructions for the agent %s:\n%s", s.agent.ID, s.agent.Instructions)
	}
	return brain.Assignment{Secret: s.redactor.Learn, Task: task, Tools: s.toolbox.Definitions(), Writable: s.envelope.Writable(),
		Remember: s.checkpoint != nil, Memories: s.memories, MaxTurns: s.limits.MaxTurns, ContextTokens: s.limits.ContextTokens}
}
