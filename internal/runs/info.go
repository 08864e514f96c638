package runs

import (
	"slices"

	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/staging"
)

// Info describes the run, and tells whether it still exists.
func (r *Run) Info() (info api.Run, exists bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.record
	info = api.Run{
		ID: s.ID, Name: s.Name, Member: s.Member.Name, Task: s.Task, Command: r.shown.of(s),
		Status: s.Status, Reason: api.Text(s.Reason), Paused: s.Paused, ExitCode: -1,
		CreatedAt: api.TimeOf(s.CreatedAt), FinishedAt: api.TimeOf(s.FinishedAt),
		WorkspaceID: s.Workspace.ID, Repository: api.Text(s.Repository), BaseBranch: api.Text(s.BaseBranch), Branch: s.Branch(),
		Image: imageName(s), Mounts: []string{}, Network: string(s.Network), HostPorts: append([]uint16{}, s.HostPorts...),
		Memory: s.Limits.Memory, CPUs: s.Limits.CPUs, StagedDigest: string(s.Staged),
		Unread: uint32(r.peers.unread), Overlaps: shared(r.peers.overlaps), Conflicts: shared(r.peers.conflicts),
		ChangedFiles: uint32(r.view.ChangedFiles), RadarFault: api.Text(r.view.Fault),
	}
	info.Agent, info.Protected, info.DiskBytes = s.Agent, s.Protected, uint64(s.DiskBytes)
	info.Mode, info.SessionID, info.CaptureFault, info.PendingInput = s.Mode, s.Activity.SessionID, api.Text(s.CaptureFault), []string{}
	if s.Status != wire.StatusProvisioning && !wire.Finished(s.Status) {
		info.Activity = s.Activity.Activity()
		for _, request := range s.Activity.Pending {
			info.PendingInput = append(info.PendingInput, request.Kind)
		}
		if requests := requestsOf(s.Activity.Pending); len(requests) > 0 {
			info.Asking = requests[0].Title
		}
	}
	if s.Paused {
		info.PauseReason = s.PauseReason
	}
	if s.LastReport != nil {
		info.Outcome, info.Summary = s.LastReport.Params.Outcome, s.LastReport.Params.Summary
	}
	if s.ExitCode != nil {
		info.ExitCode = int32(*s.ExitCode)
	}
	if len(s.Base.Repos) > 0 {
		info.Base = s.Base.Commit()
	}
	for _, mount := range s.Mounts {
		info.Mounts = append(info.Mounts, mount.String())
	}
	if s.Assistant {
		info.Role, info.Branch, info.Activity = api.RoleAssistant, "", ""
	}
	r.describeAssignment(&info)
	return info, !r.gone
}

// shared passes on a list that is only ever replaced, never changed. Copies of the
// peers' would grow with the square of the runs.
func shared(list []string) []string {
	if list == nil {
		return []string{}
	}
	return slices.Clip(list)
}

// shownCommand remembers a run's command without its secrets, since finding those
// would take longer than all else in a list of runs. The run's mu covers it.
type shownCommand struct{ command, shown []string }

func (c *shownCommand) of(s staging.Sidecar) []string {
	if c.shown == nil || !slices.Equal(c.command, s.Command) {
		c.command, c.shown = slices.Clone(s.Command), api.Texts(s.ShownCommand())
	}
	return slices.Clone(c.shown)
}
