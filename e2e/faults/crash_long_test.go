//go:build faults

package faults

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"aether/internal/must"
)

var (
	crashFrom   = flag.Int("crash.from", 1, "the first step at which to kill")
	crashStride = flag.Int("crash.stride", 1, "kill at every so many steps")
)

func TestCrashAtEveryStep(t *testing.T) {
	for _, scene := range crashScenes {
		scene.play(t, func(h *crashHost) {
			kinds, kills := map[string]int{}, 0
			for n := *crashFrom; ; n += *crashStride {
				step := h.killAtStep(scene, n)
				if step == "" {
					break
				}
				kinds[step]++
				kills++
			}
			h.t.Logf("%d kills: %v", kills, kinds)
		})
	}
}

// These kills come while containerd is half way through a call.
func TestCrashInsideContainerd(t *testing.T) {
	starting := []string{"containerd-shim start", "runc create", "runc start"}
	points := map[string][]string{"launch": starting, "resume": starting, "removal": {"runc kill", "runc delete"}}
	for _, scene := range crashScenes {
		if points[scene.name] == nil {
			continue
		}
		scene.play(t, func(h *crashHost) {
			for _, point := range points[scene.name] {
				h.killInEngine(scene, point+" before")
				h.killInEngine(scene, point+" after")
			}
		})
	}
}

func TestCrashlessLaunchesLeaveNothing(t *testing.T) {
	const launches, atOnce = 500, 4
	h := newCrashHost(t)
	h.do("aether run -d --name bystander -- cat")
	descriptors := func() int { return len(must.Get(os.ReadDir(fmt.Sprintf("/proc/%d/fd", h.PID())))) }
	before := descriptors()
	var group errgroup.Group
	group.SetLimit(atOnce)
	for n := range launches {
		group.Go(func() error {
			_, err := h.try(`aether run -d --name r$0 --image $1 -- sh -c "$2"; aether rm -f r$0`, n, []string{"host", "box"}[n%2], []string{"cat", "exit 0", "exit 1"}[n%3])
			return err
		})
	}
	must.Pass(t, group.Wait())
	after := descriptors()
	t.Logf("%d launches; the daemon had %d open files, and has %d; %s", launches, before, after, h.do(`grep -E 'VmRSS|Threads' /proc/$0/status | xargs`, h.PID()))
	if after > before+20 {
		t.Error("open files leak")
	}
	h.do("on bystander 'aether-internal status'; aether rm -f bystander")
	h.nothingLeft()
}

// Each operation meets the end of the disk a little later each time, until it fits.
func TestCrashAsDiskFills(t *testing.T) {
	for _, scene := range crashScenes {
		if !slices.Contains([]string{"report", "land", "removal"}, scene.name) {
			continue // min_free keeps a container from starting
		}
		t.Run(scene.name, func(t *testing.T) {
			h := newCrashHost(t, onSmallDisk)
			if h.do(scene.once); scene.name != "removal" {
				// A run that writes to the last of the disk is paused.
				const thawed = `while sleep 0.5; do aether resume r; done >/dev/null 2>&1 & trap "kill $!" EXIT; aether resume r; `
				scene.operation, scene.again = thawed+scene.operation, thawed+scene.again
				if scene.once != "" {
					scene.before = thawed + scene.before
				}
			}
			refusals := 0
			for room := 0; ; room += 8 {
				word := fmt.Sprintf("room%dx", room)
				h.do(scene.before, word)
				h.do(fillDisk, room)
				_, failure := h.try(scene.operation, word)
				h.do(`rm "$STATE/ballast"`)
				if h.check(scene, word, failure); failure == nil {
					break
				}
				refusals++
			}
			h.finish(scene)
			t.Logf("%d refusals", refusals)
		})
	}
}
