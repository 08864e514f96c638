package main

import (
	"fmt"
	"path/filepath"
	"time"

	"aether/coordsvc/wire"
)

func (b *bench) evidence() {
	const files, rounds = 20, 9
	edit := func(tree string, round int) {
		for i := range files {
			appendLine(filepath.Join(tree, sourceFile(i*2237+1)), fmt.Sprint(tree, round))
		}
		time.Sleep(time.Second) // for the radar to be done with it
	}
	commit := median(rounds, func(round int) time.Duration {
		edit(b.large(), round)
		return timed(func() { b.run(b.large(), "sh", "-c", "git add -A && git commit -qm edit") })
	})
	id := b.start(b.large())
	defer b.remove(id)
	conn := b.dial(id)
	defer conn.Close()
	call[wire.Status](conn, wire.MethodStatus, nil)
	report := median(rounds, func(round int) time.Duration {
		edit(filepath.Join(b.daemon.Dir, "runs", id, "checkout/merged"), round)
		return timed(func() {
			call[wire.ReportResult](conn, wire.MethodReport, wire.ReportParams{Outcome: wire.OutcomeSuccess, Summary: "Done", IdempotencyKey: fmt.Sprint(round)})
		})
	})
	b.faster("coord.report, 20 changed files", report, 2, "git add -A && git commit", commit)
	b.plain("aether diff, the same", medianTime(rounds, func() { b.run(b.large(), "aether", "diff", id) }))
	b.plain("aether land, the same", timed(func() { b.run(b.large(), "aether", "land", id) }))
	b.plain("run.report", medianTime(100, func() {
		call[struct{}](conn, wire.MethodRunReport, wire.RunReportParams{State: wire.StateWorking})
	}))
}
