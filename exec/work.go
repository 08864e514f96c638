package exec

import (
	"cmp"
	"errors"
	"fmt"

	"aether/exec/brain"
	"aether/exec/frame"
)

// eventBacklog lets a brain reach an acknowledgement while the host is busy.
const eventBacklog = 256

// work lets the brain work and tests the result, again for each fix attempt.
func (s *session) work() (last verification) {
	defer func() {
		if cause := recover(); cause != nil { // even a bug must end in a terminal frame
			s.fail(fmt.Errorf("internal error: %v", cause))
			last = verification{status: statusError, code: exitFailed, output: "[internal error]"}
		}
	}()
	events := s.startBrain()
	for attempt := 1; ; attempt++ {
		s.follow(events)
		mendable := s.succeeded() && hasLocalModel(s.choice) && s.limits.FixAttempts > 0
		if !mendable {
			s.closeBrain()
		}
		if last = s.verify(); !mendable || !last.failed || last.problem != nil || !s.mayProceed() {
			return last
		}
		s.limits.FixAttempts--
		s.rebind()
		s.frames.Write(frame.AgentEvent, frame.Fields{"event": brain.StatusEvent(
			fmt.Sprintf("the test command exited with %d; fix attempt %d of %d", last.code, attempt, attempt+s.limits.FixAttempts)).Payload})
		s.done = nil
		s.working.Store(true)
		if err := s.brain.Continue(s.ctx, last.unredacted); err != nil {
			s.fail(fmt.Errorf("cannot give the model the test's output: %w", err))
			return last
		}
	}
}

func (s *session) succeeded() bool { return s.fault == "" && s.done["ok"] == true }

func (s *session) fail(err error) {
	s.fault = cmp.Or(s.fault, err.Error())
	s.unlessOver(func() { s.frames.Write(frame.Diagnostic, frame.Problem(err)) })
}

func (s *session) startBrain() <-chan frame.Fields {
	s.turn.Lock()
	defer s.turn.Unlock()
	go s.obeyControls()
	events := make(chan frame.Fields, eventBacklog)
	started, err := s.choice.Start(s.ctx, s.assignment())
	if err != nil {
		events <- brain.ErrorEvent(err).Payload
		close(events)
		return events
	}
	s.brain, s.memories = started, nil
	s.working.Store(true)
	go s.pump(events)
	return events
}

func (s *session) closeBrain() {
	s.working.Store(false)
	if s.brain != nil {
		_ = s.brain.Close() // finish ends whatever that leaves
	}
}

// pump saves what the brain wants remembered, and passes on what it says.
func (s *session) pump(events chan<- frame.Fields) {
	defer close(events)
	defer s.rest()
	for event := range s.brain.Events() {
		if event.Payload == nil {
			if s.checkpoint != nil {
				s.require(s.checkpoint.Remember(event.Memory))
			}
			continue
		}
		if event.Payload["type"] == brain.Done {
			s.rest()
		}
		select {
		case events <- event.Payload:
		case <-s.ctx.Done():
		}
	}
}

func (s *session) rest() {
	s.working.Store(false)
	s.nudge()
}

func (s *session) nudge() { s.wake.Send() }

// follow reports and serves the brain until it is done or dead, or the session is stopped.
func (s *session) follow(events <-chan frame.Fields) {
	for s.done == nil && s.mayProceed() {
		var event frame.Fields
		select {
		case event = <-events:
		case <-s.ctx.Done():
		}
		switch {
		case event == nil || s.ctx.Err() != nil:
			if s.fault == "" {
				s.fail(errors.New("the driver ended without finishing its work"))
			}
			return
		case event["type"] == brain.ToolCall:
			s.serve(event)
			continue
		case event["type"] == brain.Error:
			s.fault = cmp.Or(s.fault, fmt.Sprint(event["msg"]), "the driver reported an error")
		case event["type"] == brain.Done:
			s.done = event
		}
		s.frames.Write(frame.AgentEvent, frame.Fields{"event": event})
	}
}
