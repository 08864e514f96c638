package runs

import (
	"context"
	"slices"
	"time"

	"aether/bridge/acp/inband"
	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/fault"
	"aether/internal/member"
)

// answerPatience is how long the run's client gets to confirm an answer.
const answerPatience = 15 * time.Second

// Requests lists what the agent of an enhanced run waits for, oldest first.
func (r *Run) Requests() ([]api.Request, error) {
	record := r.sidecar()
	if record.Mode != api.ModeEnhanced {
		return nil, fault.WrongState.Errorf("%s is not an enhanced run, so its agent asks in its own terminal; answer there: aether attach %[1]s", r.name)
	}
	if !r.manager.Sockets {
		return nil, fault.WrongState.Errorf("coordination is off, so requests show only in the terminal; answer there: aether attach %s", r.name)
	}
	return requestsOf(record.Activity.Pending), nil
}

func requestsOf(pending []wire.InputRequest) []api.Request {
	requests := []api.Request{}
	for _, open := range pending {
		if open.Prompt == nil {
			continue
		}
		request := api.Request{ID: api.Text(open.ID), Kind: open.Kind, Title: api.Text(open.Prompt.Title), Detail: api.Text(open.Prompt.Detail)}
		for _, option := range open.Prompt.Options {
			request.Options = append(request.Options, api.Option{ID: api.Text(option.ID), Name: api.Text(option.Name), Kind: api.Text(option.Kind)})
		}
		requests = append(requests, request)
	}
	return requests
}

// Answer returns once the run's client has confirmed that the option settled the request.
func (r *Run) Answer(ctx context.Context, by member.Member, requestID, optionID string) error {
	requests, err := r.Requests()
	if err != nil {
		return err
	}
	s, _, err := r.awake()
	if err != nil {
		return err
	}
	meant := func(request api.Request) bool { return request.ID == requestID }
	switch i := slices.IndexFunc(requests, meant); {
	case i < 0:
		return fault.WrongState.Errorf("%s has no open request %q; aether answer %[1]s shows those that it has", r.name, requestID)
	case !slices.ContainsFunc(requests[i].Options, func(option api.Option) bool { return option.ID == optionID }):
		return fault.Invalid.Errorf("request %s has no option %q; aether answer %s shows its options", requestID, optionID, r.name)
	}
	r.creditMember(ctx, by)
	if err := typingFault(s.terminal.Deliver(ctx, inband.Message{Verb: inband.Answer, Text: optionID})); err != nil {
		return err
	}
	for timeout := time.After(answerPatience); ; {
		changed := r.nextChange()
		if state := r.sidecar().Activity; slices.Contains(state.Answers, optionID) {
			return nil
		} else if !slices.ContainsFunc(requestsOf(state.Pending), meant) {
			return fault.WrongState.Errorf("request %s ended before the answer reached it; aether logs %s shows how", requestID, r.name)
		}
		select {
		case <-changed:
		case <-timeout:
			return fault.Unavailable.Errorf("%s has not confirmed the answer, which may still take effect; it is safe to repeat", r.name)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
