package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"time"

	"aether/exec/tools"
	"aether/exec/tree"
	"aether/internal/must"
)

// execTools calls the tools and the digest of aether exec in this process.
func (b *bench) execTools() {
	ctx := context.Background()
	box := openToolbox(b.large())
	defer box.Close()
	for _, search := range []struct {
		query string
		regex bool
	}{{"no such text", false}, {"compute(value", false}, {`func \w+Missing\(`, true}, {"(?i)no such text", true}, {"missing|absent", true},
		{`[A-Z]{2}\d+`, true}, {`\d{12}`, true}} {
		ours, ripgrep := inTurn(func() {
			if result := box.Run(ctx, "repo_search", map[string]any{"query": search.query, "regex": search.regex}); result.Output != "[exit 0]\n" {
				panic(result.Output)
			}
		}, func() {
			flags := map[bool]string{false: "-nF", true: "-n"}[search.regex]
			b.run(b.large(), "sh", "-c", `rg "$@" .; test $? = 1`, "rg", flags, search.query)
		})
		b.atMost("repo_search in vain, "+search.query, ours, 1, "ripgrep", ripgrep)
	}

	gitStatus := func() { b.run(b.large(), "git", "status", "--porcelain") }
	gitStatus() // brings the index up to date
	ours, status := inTurn(func() { must.Get(must.Get(tree.Open(ctx, b.large())).Snapshot(ctx)) }, gitStatus)
	b.atMost("a run's first tree digest", ours, 1.2, "git status", status)
	// Git may then store other bytes than a file has, so each file must be read.
	attributes := filepath.Join(b.large(), ".git/info/attributes")
	must.Succeed(os.WriteFile(attributes, []byte("* text=auto\n"), 0o644))
	ours, status = inTurn(func() { must.Get(must.Get(tree.Open(ctx, b.large())).Snapshot(ctx)) }, gitStatus)
	b.atMost("  the same, with text=auto", ours, 1.2, "git status", status)
	must.Succeed(os.Remove(attributes))
	b.plain("describing the repository", medianTime(50, func() { tree.Describe(ctx, b.large()) }))
	b.paging()
}

func (b *bench) paging() {
	dir := must.Get(os.MkdirTemp(b.dir, "paging"))
	mebibyte := strings.Repeat(strings.Repeat("x", 63)+"\n", 1<<14)
	for name, size := range map[string]int{"small": 4, "large": 16} {
		file := must.Get(os.Create(filepath.Join(dir, name)))
		for range size {
			must.Get(file.WriteString(mebibyte))
		}
		must.Succeed(file.Close())
	}
	readAll := func(name, position string, first float64) {
		box := openToolbox(dir)
		defer box.Close()
		for next := any(first); next != nil; {
			var page map[string]any
			result := box.Run(context.Background(), "read_file", map[string]any{"path": name, position: next})
			must.Succeed(json.Unmarshal([]byte(result.Output), &page))
			next = page["next_"+position]
		}
	}
	debug.FreeOSMemory()
	must.Succeed(os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)) // resets the peak
	before := sumOf("VmRSS:", "/proc/self/status")
	for first, position := range []string{"offset", "start_line"} {
		large, small := inTurn(func() { readAll("large", position, float64(first)) }, func() { readAll("small", position, float64(first)) })
		b.atMost("paging through 16 MiB by "+position, large, 5, "through 4 MiB", small)
	}
	// The target is 15 MiB for a whole process, of which a bare one takes 3.
	grown := float64(sumOf("VmHWM:", "/proc/self/status")-before) / 1024
	b.absolute("  memory that paging adds", fmt.Sprintf("%.1f MiB", grown), "at most 12", grown <= 12)
}

func openToolbox(dir string) *tools.Toolbox {
	return must.Get(tools.Open(dir, tools.Policy{Permission: "read-only", Declared: tools.Names()}))
}

// inTurn times two things alternately, so that other load weighs on both alike.
func inTurn(one, other func()) (time.Duration, time.Duration) {
	var ones, others []time.Duration
	for range 7 {
		ones, others = append(ones, timed(one)), append(others, timed(other))
	}
	return middle(ones), middle(others)
}
