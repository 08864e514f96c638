package faults

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"aether/internal/must"
)

// A crashScene is an operation to cut short. Its scripts get a fresh word as $0.
type crashScene struct {
	name string
	// Once is done first, and before ahead of each attempt.
	once, before, operation string
	// Kept must pass, in the end, if the operation had said that it succeeded.
	kept string
	// Again must pass, in the end, in any case. It is what a member would do next.
	again string
	// After must then pass at once.
	after string
	// Samples are the steps at which the short form kills.
	samples []int
}

const (
	crashLaunch = `aether run -d --name r --image box --mount "$HOME/shared:/shared" -- cat`
	crashReport = `on r "aether-internal report success --summary $0 --idempotency-key $0"`
	// The work is in the member's tree once, and Git there is sound.
	crashLanded = `test "$(cat work)" = $0; test -z "$(git status --porcelain)"; test ! -e .git/index.lock; git fsck --connectivity-only --no-dangling
		test "$(git rev-list --count before..HEAD)" = 1`
	crashWork = `git tag -f before; on r "echo $0 >work"`
)

var crashScenes = []crashScene{
	{name: "launch", samples: []int{45},
		before:    `echo $0 >file; git commit -qam $0`, // so that a base is built too
		operation: crashLaunch,
		kept:      `on r true`,
		again:     `on r true || aether resume r || ` + crashLaunch,
		after:     `on r "grep $0 file; aether-internal status"; aether rm -f r`},
	{name: "resume", samples: []int{14},
		before:    `aether run -d --name r -- cat; on r "echo $0 >work; echo $0 >~/note"; aether stop r`,
		operation: `aether resume r`,
		kept:      `on r true`,
		again:     `aether resume r; on r true`,
		after:     `on r "grep $0 work; grep $0 ~/note; aether-internal status"; aether rm -f r`},
	{name: "report", samples: []int{20},
		// A new run each time: one that gathered commits would take ever more steps.
		before:    `aether run -d --name r -- cat; on r "echo $0 >work; git add work; git commit -qm $0; echo more$0 >more"`,
		operation: crashReport,
		kept:      `aether evidence show r --patch | grep +more$0; aether show r | grep $0`,
		again:     crashReport,
		after: `aether evidence show r --patch | grep +more$0; test "$(aether evidence list r --json | grep -o "\"summary\":\"$0\"" | wc -l)" = 1
			aether rm -f r`},
	{name: "land", samples: []int{70},
		once: `aether run -d --name r -- cat`, before: crashWork, operation: `aether land r`,
		kept: crashLanded, again: `aether land r`, after: crashLanded},
	{name: "tested land",
		once: `aether run -d --name r -- cat`, before: crashWork, operation: `aether land r --test-cmd "grep $0 work"`,
		kept: crashLanded, again: `aether land r`, after: crashLanded + `; test "$(ls "$STATE/runs" | wc -l)" = 1`},
	{name: "publish",
		once: `aether run -d --name r -- cat`, before: crashWork, operation: `aether land r --branch-only`,
		kept: `git show aether/r:work | grep $0`, again: `aether land r --branch-only`,
		after: `git show aether/r:work | grep $0; test "$(git branch | wc -l)" = 2`},
	{name: "removal", samples: []int{50},
		before:    crashLaunch + `; on r "echo $0 >work"`,
		operation: `aether rm -f r`,
		kept:      `test "$(aether ps --json)" = []`,
		again:     `aether rm -f r || test "$(aether ps --json)" = []`,
		after:     `aether diff r | grep +$0`},
}

// attempt plays a scene once. Arm sets up the kill, and returns what tells whether it came.
func (h *crashHost) attempt(scene crashScene, word string, arm func() (killed func() bool)) bool {
	h.t.Helper()
	h.do(scene.before, word)
	killed := arm()
	_, failure := h.try(scene.operation, word)
	crashed := killed()
	if crashed {
		h.restart()
	} else {
		must.Pass(h.t, failure)
	}
	h.check(scene, word, failure)
	return crashed
}

// check follows an operation, which may have failed.
func (h *crashHost) check(scene crashScene, word string, failure error) {
	h.t.Helper()
	defer func() {
		if h.t.Failed() {
			h.t.Logf("that was %s; the operation gave: %v", word, failure)
		}
	}()
	if failure == nil {
		h.awaits(scene.kept, word)
	}
	h.awaits(scene.again, word)
	h.do(scene.after, word)
	if scene.once == "" {
		h.nothingLeft()
	}
}

// finish removes the run that a scene has used throughout.
func (h *crashHost) finish(scene crashScene) {
	h.t.Helper()
	if scene.once != "" {
		h.do("aether rm -f r")
		h.nothingLeft()
	}
}

// killAtStep returns the kind of the step, or "" if the operation has fewer.
func (h *crashHost) killAtStep(scene crashScene, n int) (step string) {
	h.t.Helper()
	h.attempt(scene, fmt.Sprintf("step%dx", n), func() func() bool {
		wire := must.Get(h.KillAtStep(n))
		return func() bool { step = wire.Disarm(); return step != "" }
	})
	return step
}

// killInEngine kills at a point such as "runc create after".
func (h *crashHost) killInEngine(scene crashScene, point string) {
	h.t.Helper()
	crashed := h.attempt(scene, strings.ReplaceAll(point, " ", "_"), func() func() bool {
		must.Pass(h.t, os.WriteFile(h.dir+"/trap", fmt.Appendln(nil, point, h.PID()), 0o644))
		return func() bool { return os.Remove(h.dir+"/trap") != nil }
	})
	if !crashed {
		h.t.Errorf("%s never came to %s", scene.name, point)
	}
}

// play gives a scene a host, and checks it at the end.
func (scene crashScene) play(t *testing.T, kills func(*crashHost)) {
	t.Run(scene.name, func(t *testing.T) {
		h := newCrashHost(t)
		h.do(scene.once)
		kills(h)
		h.finish(scene)
	})
}

func TestCrashAtSomeSteps(t *testing.T) {
	for _, scene := range crashScenes {
		if len(scene.samples) == 0 {
			continue
		}
		scene.play(t, func(h *crashHost) {
			for _, n := range scene.samples {
				if h.killAtStep(scene, n) == "" {
					h.t.Errorf("it has fewer than %d steps", n)
				}
			}
			switch scene.name {
			case "resume":
				h.killInEngine(scene, "containerd-shim start after")
			case "removal":
				h.killInEngine(scene, "runc delete before")
			}
		})
	}
}
