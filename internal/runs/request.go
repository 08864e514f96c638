package runs

import (
	"cmp"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"aether/containerd"
	"aether/containerd/network"
	"aether/internal/api"
	"aether/internal/fault"
	"aether/staging"
)

const (
	maxTask    = 64 << 10
	maxCommand = 512 << 10 // with the environment
	maxMounts  = 64
	maxPorts   = 64
	minMemory  = 16 << 20
	minCPUs    = 0.01
)

// A name is part of a branch, a host name and a command line.
var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$`)

// checkRequest refuses options that no host could honour, and returns the part
// of the sidecar that follows from them alone.
func checkRequest(o api.RunOptions) (s staging.Sidecar, err error) {
	if o, err = withExec(o); err != nil {
		return s, err
	}
	o.Mode = cmp.Or(o.Mode, api.ModeStandard)
	if err := CheckMode(o.Mode); err != nil {
		return s, err
	}
	invalid := fault.Invalid.Errorf
	switch {
	case o.Name != "" && !validName.MatchString(o.Name):
		return s, invalid("cannot name a run %q; use up to 40 letters, digits, '-' and '_', starting with a letter or digit", o.Name)
	case o.Mode == api.ModeEnhanced && o.Agent == "" && len(o.Command) == 0:
		return s, invalid(`an enhanced run needs an agent that speaks ACP; add --agent NAME, or "--" and its command`)
	case len(o.Task) > maxTask:
		return s, invalid("the task has %d bytes, and the limit is %d; put the details in a file", len(o.Task), maxTask)
	case o.Task != "" && o.Agent == "" && len(o.Command) == 0:
		return s, invalid(`a task needs an agent to work on it; add --agent NAME, or "--" and a command`)
	case len(strings.Join(slices.Concat(o.Command, o.Env), " ")) > maxCommand:
		return s, invalid("the command and its environment exceed %d KiB; put the data in a file", maxCommand>>10)
	case len(o.Mounts) > maxMounts:
		return s, invalid("a run can have %d mounts; mount a directory above them", maxMounts)
	case len(o.HostPorts) > maxPorts || slices.Contains(o.HostPorts, 0):
		return s, invalid("give up to %d host ports, each from 1 to 65535", maxPorts)
	case o.Memory != 0 && (o.Memory < minMemory || o.Memory >= 1<<62):
		return s, invalid("a run cannot start with %d bytes of memory; give at least 16m, with a unit, as in 2g", o.Memory)
	case o.CPUs != 0 && !(o.CPUs >= minCPUs && o.CPUs <= float64(runtime.NumCPU())):
		return s, invalid("cannot limit a run to %g CPUs; give from %g to %d", o.CPUs, minCPUs, runtime.NumCPU())
	}
	for _, entry := range o.Env {
		if strings.IndexByte(entry, '=') < 1 {
			return s, invalid("cannot read the variable %q; write it as NAME=VALUE", entry)
		}
	}
	s = staging.Sidecar{Name: o.Name, Task: o.Task, Agent: o.Agent, Mode: o.Mode, Command: o.Command, GitEnv: o.GitEnv(), Image: cmp.Or(o.Image, containerd.HostImage),
		HostPorts: o.HostPorts, Limits: containerd.Limits{Memory: o.Memory, CPUs: o.CPUs}}
	if s.Network, err = network.ParseMode(o.Network); err != nil {
		return s, invalid("%w", err)
	}
	for _, text := range o.Mounts {
		mount, err := containerd.ParseMount(text)
		if err != nil {
			return s, err
		}
		s.Mounts = append(s.Mounts, mount)
	}
	return s, nil
}
