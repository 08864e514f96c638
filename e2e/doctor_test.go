package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"aether/e2e/netlab"
	"aether/e2e/rig"
	"aether/internal/api"
	"aether/internal/doctor"
	"aether/internal/must"
)

// finds runs a doctor's command line, and returns the finding of a check that
// has this status. The exit status must agree with the report.
func (s shell) finds(status, check string, argv ...string) api.Finding {
	s.t.Helper()
	output, err := s.command(append(argv, "--json")...).Output()
	var report doctor.Report
	must.Pass(s.t, json.Unmarshal(output, &report))
	at := slices.IndexFunc(report.Findings, func(f api.Finding) bool { return f.Check == check && f.Status == status })
	if at < 0 || report.OK != (err == nil) || report.OK && status == api.FindingFault {
		s.t.Fatalf("%q gave %v, and should find %s %s:\n%s", argv, err, check, status, output)
	}
	return report.Findings[at]
}

// agrees checks that the doctor finds a fault, and that a launch gives its remedy.
func (s shell) agrees(check, remedy string, flags ...string) {
	s.t.Helper()
	found := s.finds(api.FindingFault, check, slices.Concat([]string{"aether", "doctor"}, flags)...)
	if !strings.Contains(found.Remedy, remedy) {
		s.t.Fatalf("the remedy should have %q: %+v", remedy, found)
	}
	s.fails(found.Remedy, slices.Concat([]string{"aether", "run"}, flags, []string{"--", "true"})...)
}

// isWell checks that every check is made, and that none finds a fault.
func (s shell) isWell() {
	s.t.Helper()
	if output, err := s.command("aether", "doctor").CombinedOutput(); err != nil || strings.Contains(string(output), api.FindingSkipped) {
		s.t.Fatalf("the doctor gave %v:\n%s", err, output)
	}
}

// TestDoctor causes each fault for real, in a lab's network and mount namespaces.
func TestDoctor(t *testing.T) {
	t.Parallel()
	bin, volume := programs(t), t.TempDir()
	must.Pass(t, syscall.Mount("tmpfs", volume, "tmpfs", 0, "size=64g"))
	t.Cleanup(func() { must.Pass(t, syscall.Unmount(volume, syscall.MNT_DETACH)) })
	lab := netlab.New(t)
	daemon, sh := standalone(t, func(d *rig.Daemon) {
		d.Dir, d.Launch = filepath.Join(volume, "state"), func(cmd *exec.Cmd) error { return lab.Do(cmd.Start) }
	})
	inLab := func(script string) {
		t.Helper()
		cmd := exec.Command("sh", "-ec", script)
		cmd.Dir, cmd.Stderr = daemon.Dir, os.Stderr
		must.Pass(t, lab.Do(cmd.Run))
	}
	// without hides a file from the daemon and its children during a check.
	without := func(path string, check func()) {
		t.Helper()
		inLab("mount --bind /dev/null " + path)
		defer inLab("umount --lazy " + path)
		check()
	}
	examine := []string{"aether", "doctor"}
	sh.isWell()
	if left := sh.run("aether", "events"); strings.Contains(left, "doctor") {
		t.Errorf("the throwaway container was announced:\n%s", left)
	}

	without("/dev/net/tun", func() { sh.agrees(api.CheckNetwork, "load the tun module") })
	without(bin+"/aether-net", func() { sh.agrees(api.CheckNetwork, "aether-net") })
	without(bin+"/aether-coord", func() { sh.agrees(api.CheckCoordination, "reinstall Aether") })
	without(bin+"/aether-server", func() { sh.agrees(api.CheckStaging, "reinstall Aether") })
	without(sh.script("PATH=$PATH:/usr/sbin; command -v runc"), func() { sh.agrees(api.CheckContainer, "install runc") })
	without("/usr/bin/git", func() { sh.agrees(api.CheckGit, "install git") })
	inLab("mount --bind /bin/true " + bin + "/aether-net")
	silent := sh.finds(api.FindingFault, api.CheckNetwork, examine...)
	sh.shows(silent.Remedy, "sh", "-ec", "aether run -d --name offline 2>&1; aether rm --force --discard offline")
	inLab("umount --lazy " + bin + "/aether-net")
	sh.agrees(api.CheckAgents, "give a command after --", "--agent", "nobody")

	inLab("for staged in assets/*; do echo >>$staged; done")
	inLab("mount --bind -o ro assets assets") // or they would be replaced
	sh.agrees(api.CheckStaging, "check the disk")
	inLab("umount assets; mkdir ../l ../u ../w; mount -t overlay -o lowerdir=../l,upperdir=../u,workdir=../w overlay runs")
	sh.agrees(api.CheckOverlay, "ext4, XFS or Btrfs")
	inLab("umount runs; mount -o remount,size=100m " + volume)
	sh.agrees(api.CheckDisk, "aether gc")
	inLab("mount -o remount,size=64g " + volume)

	reach := func(url string, env ...string) []string { return slices.Concat(env, examine, []string{"--reach", url}) }
	trusting, proxied := "SSL_CERT_FILE="+lab.CAFile, "https_proxy="+netlab.ProxyURL
	if sh.run(proxied, "aether", "doctor"); lab.ProxyUsed() {
		t.Error("the doctor went out unasked")
	}
	sh.shows("reaches "+netlab.ServerName, reach(netlab.URL, trusting)...)
	if sh.shows("reaches "+netlab.ServerName, reach(netlab.URL, trusting, proxied)...); !lab.ProxyUsed() {
		t.Error("the proxy was not used")
	}
	sh.fails("SSL_CERT_FILE", reach(netlab.URL)...)
	sh.fails("resolv.conf", reach("https://missing."+netlab.Domain)...)
	sh.fails("--host-port", reach(netlab.SecretURL)...)
	sh.fails("give a URL", reach("-x")...)
	inLab("ip route del default; ip -6 route del default")
	sh.finds(api.FindingWarning, api.CheckNetwork, examine...)
	must.Pass(t, daemon.Leftovers())

	// With no daemon, the doctor still finds what keeps it from starting.
	must.Pass(t, daemon.Stop(syscall.SIGTERM))
	sh.agrees(api.CheckBus, "aetherd standalone")
	inLab("echo 'idle = 1' >config.toml")
	if found := sh.finds(api.FindingFault, api.CheckConfig, examine...); !strings.Contains(found.Detail, "config.toml:1") {
		t.Errorf("no file and line: %+v", found)
	}
	inLab("rm config.toml")
	must.Pass(t, daemon.Start())
	sh.isWell()
}

func TestLaunchNamesAStuckDatabaseLock(t *testing.T) {
	t.Parallel()
	daemon, sh := standalone(t, nil)
	sh.script("aether run -d --name stopped -- cat; aether stop stopped")
	lock := must.Get(os.Open(filepath.Join(daemon.Dir, "db/aether.db-lock")))
	defer lock.Close()
	must.Pass(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))
	var both sync.WaitGroup
	both.Go(func() { sh.fails("find it with lslocks", "aether", "resume", "stopped") })
	sh.fails("find it with lslocks", "aether", "run", "--name", "a", "--", "true")
	both.Wait()
	must.Pass(t, lock.Close())
	sh.script("aether run --name a -- true; aether resume stopped")
}

// doctor causes the faults that only an installed host can have.
func (h installedHost) doctor(t *testing.T) {
	one, root := h.as(t, "one", "/home/one/work"), h.as(t, "root", "")
	one.isWell()
	h.as(t, "outsider", "").agrees(api.CheckGroup, "usermod -aG aether")
	stale := shell{t, func(argv ...string) *exec.Cmd {
		return h.Command("root", "/", append([]string{"setpriv", "--reuid=one", "--regid=one", "--clear-groups", "env", "HOME=/home/one", "USER=one"}, argv...)...)
	}}
	stale.agrees(api.CheckGroup, "newgrp aether")

	root.script("systemctl mask --runtime --now polkit")
	one.agrees(api.CheckPermission, "polkitd")
	root.script("systemctl unmask --runtime polkit; systemctl mask --runtime --now containerd")
	one.agrees(api.CheckContainerd, "systemctl start containerd")
	root.script("systemctl unmask --runtime containerd; systemctl start containerd; systemctl mask --runtime --now aetherd")
	one.agrees(api.CheckDaemon, "systemctl unmask")
	root.script("systemctl unmask --runtime aetherd; systemctl restart aetherd.socket")

	const mistake = "/etc/aether/config.d/mistake.toml"
	root.script("mkdir -p /etc/aether/config.d; echo 'idle = 1' >" + mistake + "; systemctl restart aetherd")
	one.agrees(api.CheckConfig, "an administrator must correct that")
	root.script("rm " + mistake + "; systemctl stop aetherd")

	// A daemon that cannot start tells its callers why, and the remedy works.
	one.run("aether", "run", "--name", "survivor", "--", "true")
	const database = "/var/lib/aether/db/aether.db"
	root.script("systemctl stop aetherd 'aether-coord@*'; dd if=/dev/urandom of=" + database + " bs=100 count=1 conv=notrunc")
	one.awaits("cannot start", "aether", "ps")
	root.awaits("failed", "systemctl", "is-active", "aetherd")
	found := one.finds(api.FindingFault, api.CheckDaemon, "aether", "doctor")
	root.awaits("failed", "systemctl", "is-active", "aetherd")
	one.fails(found.Remedy, "aether", "run", "--", "true")
	root.awaits("failed", "systemctl", "is-active", "aetherd")
	root.shows("the database is damaged", "systemctl", "show", "--property=StatusText", "aetherd")
	root.run("mv", "/var/lib/aether/db", "/var/lib/aether/db.damaged")
	one.shows("survivor", "aether", "ps")
	one.isWell()
	one.run("aether", "rm", "survivor")

	// A call waits for a service that cannot start, and does not make systemd spin.
	one.run("aether", "run", "-d", "--name", "unserved", "--", "cat")
	root.script("mount --bind /bin/false /usr/libexec/aether/aether-coord")
	one.fails("124", "sh", "-c", "aether shell unserved -- timeout 2 aether-internal status || { echo $?; false; }")
	root.script("n=$(journalctl -u aether-coord@" + idOf(one, "unserved") + " | grep -c Starting); echo $n starts; test $n -gt 1; test $n -lt 15; umount /usr/libexec/aether/aether-coord")
	one.script("aether shell unserved -- aether-internal status; aether rm -f unserved")

	// The timer's service reaches the daemon from within its sandbox.
	root.run("systemctl", "start", "aether-gc.service")
	root.awaits("Expired 0 packets", "journalctl", "--unit=aether-gc")
}
