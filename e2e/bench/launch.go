package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"aether/internal/must"
)

// toFirstInstruction times aether run up to the agent reading the clock. The
// agent then waits, and times its first git status.
func (b *bench) toFirstInstruction(repository string) (launch, firstStatus time.Duration) {
	const agent = `echo $EPOCHREALTIME; read -r; s=$EPOCHREALTIME; git status --porcelain; echo $s $EPOCHREALTIME`
	start := time.Now()
	name := b.run(repository, "aether", "run", "-d", "--", "bash", "-c", agent)
	b.run("/", "aether", "say", name, " ")
	var clock []time.Time
	for field := range strings.FieldsSeq(b.run("/", "aether", "logs", "-f", name)) {
		clock = append(clock, time.UnixMicro(must.Get(strconv.ParseInt(strings.Replace(field, ".", "", 1), 10, 64))))
	}
	b.remove(name)
	return clock[0].Sub(start), clock[2].Sub(clock[1])
}

func (b *bench) launch() {
	b.large() // not to be timed
	worktree := median(3, func(i int) time.Duration {
		defer syscall.Sync()
		return timed(func() {
			b.run(b.large(), "git", "worktree", "add", "-q", "--detach", filepath.Join(b.dir, fmt.Sprint("worktree", i)))
		})
	})
	cold, _ := b.toFirstInstruction(b.large())
	b.toFirstInstruction(b.small)
	var small, large, moved, firstStatus []time.Duration
	for range 11 {
		launch, _ := b.toFirstInstruction(b.small)
		small = append(small, launch)
		launch, _ = b.toFirstInstruction(b.large())
		large = append(large, launch)
	}
	for i := range 7 {
		appendLine(filepath.Join(b.large(), sourceFile(i*6007)), "moved")
		b.run(b.large(), "git", "commit", "-qam", "move")
		launch, status := b.toFirstInstruction(b.large())
		moved, firstStatus = append(moved, launch), append(firstStatus, status)
	}
	b.faster("run, 45,000 files, base cached", middle(large), 10, "git worktree add", worktree)
	b.atMost("  the same", middle(large), 1.5, "run, 100 files", middle(small))
	b.faster("run, base moved by one commit", middle(moved), 6, "git worktree add", worktree)
	b.atMost("  first git status inside", middle(firstStatus), 3, "git status", b.gitStatus(b.large()))
	b.plain("run, first ever in the repository", cold)
}
