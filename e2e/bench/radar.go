package main

import (
	"path/filepath"
	"time"

	"aether/coordsvc/wire"
)

func (b *bench) radar() {
	const edits = 15
	writer, peer := b.start(b.large()), b.start(b.large())
	defer b.remove(writer, peer)
	// This is the very mount that the run has at /workspace.
	file := func(id string, i int) string {
		return filepath.Join(b.daemon.Dir, "runs", id, "checkout/merged", sourceFile(i*2999))
	}
	for i := range edits {
		appendLine(file(peer, i), "the peer's")
	}
	conn := b.dial(peer)
	defer conn.Close()
	seen := median(edits, func(i int) time.Duration {
		time.Sleep(300 * time.Millisecond)
		return timed(func() {
			appendLine(file(writer, i), "the writer's")
			for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
				if status := call[wire.Status](conn, wire.MethodStatus, nil); len(status.Peers[0].ConflictFiles) == i+1 {
					return
				}
			}
			panic("the radar never saw the edit")
		})
	})
	b.atMost("edit to conflict in the peer's status", seen, 1, "git status", b.gitStatus(b.large()))
}
