package faults

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"aether/e2e/rig"
	"aether/internal/must"
)

// crashHost is a standalone daemon, and root's shell in a repository.
type crashHost struct {
	*rig.Daemon
	t   *testing.T
	dir string
}

// engineTrap stands in for runc and the shim. If the file trap names its verb, it
// kills the daemon before or after the real program, while containerd waits for it.
const engineTrap = `#!/bin/sh
[ -e "%[1]s" ] && read -r name verb when pid <"%[1]s"
case " ${0##*/} $* " in " $name"*" ${verb:-none} "*) rm "%[1]s" ;; *) exec %[2]s "$@" ;; esac
[ "$when" = before ] || %[2]s "$@"
kill -KILL "$pid"
sleep 0.3 >/dev/null 2>&1
[ "$when" = after ] || exec %[2]s "$@"
`

// newCrashHost starts one, with the image "box". Prepare, if given, comes first.
func newCrashHost(t *testing.T, prepare ...func(*crashHost)) *crashHost {
	t.Helper()
	built := must.Get(filepath.Abs(cmp.Or(os.Getenv("AETHER_TEST_BIN"), "../../bin")))
	if _, err := os.Stat(built + "/aetherd"); err != nil || os.Geteuid() != 0 {
		t.Skip("needs root and the built programs; run sudo make test")
	}
	t.Parallel()
	dir := t.TempDir()
	h := &crashHost{t: t, dir: dir, Daemon: &rig.Daemon{Bin: dir + "/bin", Dir: dir + "/state", Env: []string{"PATH=" + dir + "/traps:" + os.Getenv("PATH")},
		Launch: func(cmd *exec.Cmd) error {
			cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			return cmd.Start()
		}}}
	must.Pass(t, os.Mkdir(dir+"/repo", 0o755))
	// With programs of its own, its helpers can be told from those of other tests.
	h.do(`cp -r "$0" ../bin; mkdir ../traps; mkdir -m 777 ../shared; git init -q -b main .; seq 30 >file; git add file; git commit -qm first`, built)
	for _, program := range []string{"runc", "containerd-shim-runc-v2"} {
		h.do(`printf %s "$1" >"../traps/$0"; chmod +x "../traps/$0"`, program, fmt.Sprintf(engineTrap, dir+"/trap", must.Get(exec.LookPath(program))))
	}
	for _, step := range prepare {
		step(h)
	}
	must.Pass(t, h.Start())
	t.Cleanup(func() {
		if err := h.Close(); err != nil || t.Failed() {
			log := h.Log()
			t.Errorf("closing the daemon: %v\n%s", err, log[max(0, len(log)-4000):])
		}
	})
	must.Pass(t, os.WriteFile(dir+"/box.tar", must.Get(must.Get(rig.BusyBox(nil)).Archive("box")), 0o644))
	h.do("aether image import --name box ../box.tar")
	return h
}

// try runs a script, whose arguments start at $0. In it, "on RUN SCRIPT" runs another inside a run.
func (h *crashHost) try(script string, args ...any) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", "-ec", `on() { aether shell "$1" -- sh -ec "$2"; }; `+script)
	for _, arg := range args {
		cmd.Args = append(cmd.Args, fmt.Sprint(arg))
	}
	cmd.Dir, cmd.WaitDelay = h.dir+"/repo", time.Second
	cmd.Env = []string{"PATH=" + h.Bin + ":/usr/bin:/bin:/usr/sbin:/sbin", "HOME=" + h.dir, "STATE=" + h.Dir, "AETHER_BUS=" + h.Bus(), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Tester", "GIT_AUTHOR_EMAIL=tester@aether.local", "GIT_COMMITTER_NAME=Tester", "GIT_COMMITTER_EMAIL=tester@aether.local"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s %v: %w\n%s", script, args, err, output)
	}
	return strings.TrimSpace(string(output)), err
}

func (h *crashHost) do(script string, args ...any) string {
	h.t.Helper()
	output, err := h.try(script, args...)
	must.Pass(h.t, err)
	return output
}

// shows checks that a script succeeds, with want in its output.
func (h *crashHost) shows(want, script string) {
	h.t.Helper()
	if output := h.do(script); !strings.Contains(output, want) {
		h.t.Fatalf("%s lacks %q:\n%s", script, want, output)
	}
}

// refuses checks that a script fails, with want in its output.
func (h *crashHost) refuses(want, script string) {
	h.t.Helper()
	if output, err := h.try(script); err == nil || !strings.Contains(strings.ToLower(output), want) {
		h.t.Fatalf("%s should fail with %q, but gave %v:\n%s", script, want, err, output)
	}
}

func (h *crashHost) eventually(check func() error) {
	h.t.Helper()
	for deadline := time.Now().Add(40 * time.Second); ; time.Sleep(30 * time.Millisecond) {
		if err := check(); err == nil {
			return
		} else if time.Now().After(deadline) {
			h.t.Fatal(err)
		}
	}
}

// awaits repeats a script until it succeeds.
func (h *crashHost) awaits(script string, args ...any) {
	h.t.Helper()
	h.eventually(func() error { _, err := h.try(script, args...); return err })
}

// restart kills the daemon, unless that has happened, and starts another.
func (h *crashHost) restart() {
	h.t.Helper()
	must.Pass(h.t, h.Stop(syscall.SIGKILL))
	must.Pass(h.t, h.Start())
}

// nothingLeft checks a host that should have no run.
func (h *crashHost) nothingLeft() {
	h.t.Helper()
	h.eventually(func() error {
		for pid, line := range rig.Processes() {
			program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", pid))
			ours := strings.Contains(line, h.Dir+"/") || strings.Contains(line, h.Engine()) || strings.HasPrefix(program, h.Bin+"/")
			if ours && pid != h.PID() && !strings.HasPrefix(line, "containerd --config") && !strings.HasPrefix(line, "dbus-daemon") {
				return fmt.Errorf("a process is left: %d %s", pid, line)
			}
		}
		if left, _ := h.try(`find "$STATE/" -name '.*.json[0-9]*' -o -name '.sha256*' -o -name 'tmp_*' -o -name '.aether-*'`); left != "" {
			return fmt.Errorf("half-written files are left: %s", left)
		}
		return h.Leftovers()
	})
	if left := h.do(`ctr() { command ctr --address "$0" --namespace aether-0 "$@"; }; ctr containers list -q; ctr snapshots list | sed -n /Active/p`, h.Engine()); left != "" {
		h.t.Fatalf("containerd still has: %s", left)
	}
}
