// Command bench measures Aether's speed targets, each beside its baseline in the
// same run, on a real standalone daemon. It needs root: sudo make bench.
//
// Arguments name the groups to run; without any, it runs them all.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"aether/e2e/rig"
	"aether/internal/api"
	"aether/internal/must"
)

// Rate limits are lifted, so that calls can be timed back to back.
const config = `idle_exit = "2s"
[limits]
requests = { burst = 100000, refill = "1us" }
lifecycle = { burst = 100000, refill = "1us" }
sends = { burst = 100000, refill = "1us" }
`

// bench is what the groups of measurements share.
type bench struct {
	dir    string
	daemon *rig.Daemon
	small  string        // a repository of 100 files
	large  func() string // one of 45,000, made on first use
	report
}

var groups = []struct {
	name    string
	measure func(*bench)
}{
	{"launch", (*bench).launch}, {"radar", (*bench).radar}, {"mail", (*bench).mail}, {"hooks", (*bench).hooks},
	{"evidence", (*bench).evidence}, {"idle", (*bench).idle}, {"scale", (*bench).scale},
	{"senders", (*bench).senders}, {"million", (*bench).million},
	{"exec-tools", (*bench).execTools}, {"exec-peers", (*bench).execPeers}, {"mcp", (*bench).mcp},
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == "probe" {
		probe(os.Args[2:])
		return
	}
	if len(os.Args) > 1 && os.Args[1] == "wakes" {
		probeWakes()
		return
	}
	if len(os.Args) == 4 && os.Args[1] == "mcp-calls" {
		probeMCP(os.Args[2], os.Args[3])
		return
	}
	if !measure() {
		os.Exit(1)
	}
}

func measure() (complete bool) {
	dir := must.Get(os.MkdirTemp("/var/tmp", "aether-bench."))
	defer os.RemoveAll(dir)
	b := (&bench{dir: dir}).another("state")
	defer func() { must.Succeed(b.daemon.Close()) }()

	b.small, b.large = b.makeRepository("small", 100), sync.OnceValue(func() string { return b.makeRepository("large", 45_000) })
	for _, group := range groups {
		if len(os.Args) == 1 || slices.Contains(os.Args[1:], group.name) {
			fmt.Print("Measuring: ", group.name)
			fmt.Printf(" (%.0f s)\n", timed(func() { b.try(group.name, func() { group.measure(b) }) }).Seconds())
		}
	}
	b.print()
	return !b.failed
}

// another starts a further daemon, with more variables in its environment.
func (b *bench) another(name string, env ...string) *bench {
	daemon := &rig.Daemon{Bin: os.Getenv("AETHER_TEST_BIN"), Dir: filepath.Join(b.dir, name), Env: env}
	must.Succeed(errors.Join(os.Mkdir(daemon.Dir, 0o711), os.WriteFile(filepath.Join(daemon.Dir, "config.toml"), []byte(config), 0o600)))
	must.Succeed(daemon.Start())
	return &bench{dir: b.dir, daemon: daemon}
}

func (b *bench) command(dir string, argv ...string) *exec.Cmd {
	if argv[0] == "aether" {
		argv = slices.Concat([]string{filepath.Join(b.daemon.Bin, "aether")}, argv[1:])
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "AETHER_BUS=" + b.daemon.Bus(),
		"GIT_AUTHOR_NAME=Bench", "GIT_AUTHOR_EMAIL=bench@aether.local", "GIT_COMMITTER_NAME=Bench", "GIT_COMMITTER_EMAIL=bench@aether.local"}
	return cmd
}

// run runs a command in dir, and returns its output.
func (b *bench) run(dir string, argv ...string) string { return outputOf(b.command(dir, argv...)) }

func outputOf(cmd *exec.Cmd) string {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	output, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("%q: %v\n%s%s", cmd.Args, err, output, &stderr))
	}
	return strings.TrimSpace(string(output))
}

// start starts an idle run, and returns its ID.
func (b *bench) start(repository string, flags ...string) string {
	var run api.Run
	must.Succeed(json.Unmarshal([]byte(b.run(repository, slices.Concat([]string{"aether", "run", "--json"}, flags, []string{"--", "cat"})...)), &run))
	return run.ID
}

func (b *bench) remove(ids ...string) {
	b.run("/", append([]string{"aether", "rm", "--force", "--discard"}, ids...)...)
}
