package disk

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"aether/internal/must"
)

// quietRun has a real directory, which was last measured when it was empty.
type quietRun struct {
	dir     string
	written int64
	held    bool
}

func (r *quietRun) Written() int64       { return r.written }
func (r *quietRun) Measured() Usage      { return Usage{} }
func (r *quietRun) Hold(context.Context) { r.held = true }

func (r *quietRun) Measure(ctx context.Context, since time.Time) Tally {
	tally := Tally{Since: since}
	tally.Add(ctx, r.dir)
	return tally
}

func (r *quietRun) makeFiles(t *testing.T, prefix string) {
	time.Sleep(20 * time.Millisecond) // the clock that stamps files lags by a tick
	for i := range 20 {
		must.Pass(t, os.WriteFile(filepath.Join(r.dir, fmt.Sprint(prefix, i)), make([]byte, 8<<10), 0o600))
	}
}

func TestARunAnswersOnlyForWhatItTookSinceTheMark(t *testing.T) {
	reserve := Usage{1 << 20, 200}
	for name, step := range map[string]Usage{"bytes": {Bytes: 100 << 10}, "files": {Files: 20}} {
		for _, resumed := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", resumed ", resumed), func(t *testing.T) {
				run := &quietRun{dir: t.TempDir(), written: 1 << 30}
				run.makeFiles(t, "old")
				free, present := reserve, !resumed
				guard := Guard{Dir: run.dir, Writers: func() (writers []Writer) {
					if present {
						writers = append(writers, run)
					}
					return writers
				}}
				lose := func() {
					free = Usage{free.Bytes - step.Bytes, free.Files - step.Files}
					guard.look(t.Context(), free, reserve)
				}
				lose()
				present = true
				if lose(); run.held {
					t.Fatal("an idle run was held for what another program took")
				}
				run.makeFiles(t, "new")
				if lose(); !run.held {
					t.Error("the run that took the room was not held")
				}
			})
		}
	}
}
