package assistant

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"aether/coordsvc/wire"
)

// tally is what some runs use.
type tally struct {
	Runs       int    `json:"runs"`
	ActiveRuns int    `json:"active_runs"`
	Seconds    int64  `json:"run_seconds"` // from each one's creation to its end
	DiskBytes  uint64 `json:"disk_bytes"`
}

func (c *call) usage(context.Context, wire.NoParams) (any, error) {
	total, byAgent := &tally{}, map[string]*tally{}
	for _, run := range describe(slices.Concat(c.Runs(), c.Removed())) {
		if run.Member != c.Member.Name {
			continue
		}
		agent, end, active := cmp.Or(run.Agent, "command"), run.FinishedAt.Time(), 0
		if !wire.Finished(run.Status) {
			end, active = time.Now(), 1
		}
		byAgent[agent] = cmp.Or(byAgent[agent], &tally{})
		for _, t := range []*tally{total, byAgent[agent]} {
			t.Runs, t.ActiveRuns, t.DiskBytes = t.Runs+1, t.ActiveRuns+active, t.DiskBytes+run.DiskBytes
			t.Seconds += int64(max(0, end.Sub(run.CreatedAt.Time()).Seconds()))
		}
	}
	caps := c.Policy.Caps(c.Member.Name)
	limits := map[string]float64{"live_runs": float64(caps.Runs), "memory_bytes": float64(caps.Memory), "cpus": float64(caps.CPUs), "processes": float64(caps.Processes)}
	maps.DeleteFunc(limits, func(_ string, limit float64) bool { return limit <= 0 })
	return object{"member": c.Member.Name, "total": total, "by_agent": byAgent, "caps": limits}, nil
}
