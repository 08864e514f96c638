package assistant

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"aether/coordsvc/wire"
	"aether/internal/api"
	"aether/internal/approval"
	"aether/internal/checkout"
	"aether/internal/fault"
	"aether/internal/runs"
)

// agents leaves out exec, whose settings come from the shell that starts it.
func (c *call) agents() []api.Agent {
	return slices.DeleteFunc(c.Agents(c.Member, c.brief.Options.Caller), func(a api.Agent) bool { return a.Name == api.AgentExec })
}

func (c *call) listAgents(context.Context, wire.NoParams) (any, error) {
	return object{"agents": c.agents()}, nil
}

func (c *call) launch(ctx context.Context, p wire.LaunchParams) (any, error) {
	w, err := c.workspace(p.WorkspaceID)
	if err != nil {
		return nil, err
	}
	options, err := c.launchOptions(p)
	if err != nil {
		return nil, err
	}
	// The run starts from the commit that the member was shown, even if the branch moves meanwhile.
	source, err := c.head(ctx, w)
	if err != nil {
		return nil, err
	}
	request := approval.Request{Title: fmt.Sprintf("Launch %s in %s", options.Agent, w.Name), Detail: describeLaunch(source, options), Needs: approval.StartRuns}
	return c.confirm(ctx, request, func(ctx context.Context) (any, error) {
		run, notes, err := c.LaunchAt(ctx, c.Member, source, options)
		if err != nil {
			return nil, err
		}
		return object{"run": infoOf(run), "notes": api.Texts(notes)}, nil
	})
}

// launchOptions refuses what could not start, before the member is troubled with it.
func (c *call) launchOptions(p wire.LaunchParams) (api.RunOptions, error) {
	o := c.brief.Options
	o.Task, o.Agent, o.Mode = p.Task, p.Harness, runs.ModeOf(cmp.Or(p.Mode, api.ModeStandard))
	if p.Model != "" {
		o.Command = []string{"--model", p.Model}
	}
	agents := c.agents()
	switch at := slices.IndexFunc(agents, func(a api.Agent) bool { return a.Name == o.Agent }); {
	case at < 0:
		return o, fault.Invalid.Errorf("there is no agent %.80q to launch; aether_list_agents lists them", o.Agent)
	case !slices.Contains(agents[at].Supports, o.Mode):
		return o, fault.Invalid.Errorf("the agent %s has no mode %.80q; it has: %s", o.Agent, o.Mode, strings.Join(agents[at].Supports, ", "))
	case p.Model != "" && o.Mode == api.ModeEnhanced:
		return o, fault.Invalid.Errorf("an enhanced run takes its model from the agent's settings; leave out model, or choose another mode")
	}
	return o, nil
}

// describeLaunch puts the task last, where it cannot pass for one of the other lines.
func describeLaunch(source *checkout.Source, o api.RunOptions) string {
	lines := []string{
		fmt.Sprintf("Repository: %q, at %s %.12s", source.Top, cmp.Or(source.Branch, "commit"), source.Commit()),
		fmt.Sprintf("Agent: %s, in the mode %s", strings.Join(append([]string{o.Agent}, o.Command...), " "), o.Mode),
		"Network: " + cmp.Or(o.Network, "outbound"),
	}
	if len(o.HostPorts) > 0 {
		lines = append(lines, fmt.Sprint("Host ports: ", o.HostPorts))
	}
	if len(o.Env) > 0 {
		variables := "Variables:"
		for _, entry := range o.Env {
			name, _, _ := strings.Cut(entry, "=")
			variables += " " + name
		}
		lines = append(lines, variables)
	}
	lines = append(lines, "It also gets what your profile and "+api.DefaultsFile+" there give any run: see aether profile.")
	return strings.Join(append(lines, "Task:", o.Task), "\n")
}
