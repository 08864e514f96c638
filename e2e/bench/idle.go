package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"aether/coordsvc/wire"
	"aether/e2e/rig"
	"aether/internal/must"
)

// sumOf adds up a numeric field, such as "Pss:", over the files that match a pattern.
func sumOf(field, pattern string) (sum int) {
	for _, path := range must.Get(filepath.Glob(pattern)) {
		data, _ := os.ReadFile(path) // a thread may have ended
		if _, rest, found := strings.Cut(string(data), "\n"+field); found {
			var value int
			must.Get(fmt.Sscan(rest, &value))
			sum += value
		}
	}
	return sum
}

func (b *bench) idle() {
	id := b.start(b.large())
	defer b.remove(id)
	conn := b.dial(id)
	for range 100 {
		call[wire.Status](conn, wire.MethodStatus, nil)
	}
	for pid := range rig.Processes("/aether-coord", id) {
		pss := float64(sumOf("Pss:", fmt.Sprintf("/proc/%d/smaps_rollup", pid))) / 1024
		b.absolute("an awake service, alone on the host", fmt.Sprintf("%.1f MiB PSS", pss), "at most 10", pss <= 10)
	}
	conn.Close()
	time.Sleep(4 * time.Second)
	services := len(rig.Processes("/aether-coord", id))
	b.absolute("services of an idle run", fmt.Sprint(services), "none", services == 0)

	wakeUps := func() int {
		return sumOf("voluntary_ctxt_switches:", fmt.Sprintf("/proc/%d/task/*/status", b.daemon.PID()))
	}
	before := wakeUps()
	time.Sleep(5 * time.Second)
	woke := wakeUps() - before
	b.absolute("wake-ups of aetherd in 5 idle seconds", fmt.Sprint(woke), "none", woke <= 0)
}
