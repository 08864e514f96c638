package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"aether/e2e/testhost"
	"aether/internal/must"
)

const (
	managerCall = "busctl call org.aether.Manager1 /org/aether/Manager1 org.aether.Manager1.Manager "
	// Services are quick to leave, and mail is not held back.
	hostConfig = "idle_exit = \"300ms\"\n[limits]\nrequests = { burst = 60, refill = \"1ms\" }\nsends = { burst = 5, refill = \"1ms\" }\n"
)

// installedHost is a systemd host with Aether installed, two members and an outsider.
type installedHost struct{ *testhost.Host }

func (h installedHost) as(t *testing.T, user, dir string) shell {
	return shell{t, func(argv ...string) *exec.Cmd { return h.Command(user, dir, argv...) }}
}

// TestSystemdHost goes through the real units, bus and polkit, on one boot.
func TestSystemdHost(t *testing.T) {
	t.Parallel()
	programs(t)
	h := installedHost{testhost.Boot(t)}
	h.install(t)
	must.Pass(t, os.WriteFile(h.Path("/etc/aether/config.toml"), []byte(hostConfig), 0o644))
	must.Pass(t, os.CopyFS(h.Path("/opt/demo"), os.DirFS("demo")))
	h.AddUser(t, "outsider")
	for _, name := range []string{"one", "two"} {
		h.AddUser(t, name, "aether")
		h.as(t, name, "").script("chmod 700 .; git config --global user.name " + name + "; git config --global user.email " + name + "@example.test; " +
			"mkdir work; cd work; " + makeRepository)
	}
	for _, step := range []struct {
		name string
		run  func(*testing.T)
	}{
		{"journal", h.journal}, {"watchdog", h.watchdog}, {"doctor", h.doctor},
		{"story", h.story}, {"busctl", h.busctl}, {"top", h.top}, {"activation", h.activation}, {"privacy", h.privacy}, {"unread replies", h.unreadReplies}, {"assistant", h.assistant}, {"members", h.members}, {"caps", h.caps},
		{"profiles", h.profiles}, {"mission", h.mission}, {"package upgrade", h.packageUpgrade},
		{"logins", h.logins}, {"restarts", h.restarts}, {"crashes", h.crashes}, {"reboot", h.reboot}, {"idle", h.idle},
		{"first run", h.firstRun}, {"upgrade", h.upgrade}, {"backup", h.backup}, {"removal", h.removal},
	} {
		if !t.Run(step.name, step.run) {
			return
		}
	}
}

func idOf(sh shell, run string) string {
	return sh.script("aether show " + run + " | awk '/^ID/ { print $2 }'")
}

func (h installedHost) story(t *testing.T) {
	h.as(t, "one", "").shows("reply, acknowledged", "/opt/demo/story.sh", "/home/one")
	h.as(t, "outsider", "").fails("not in the group aether", "aether", "ps")
}

func (h installedHost) busctl(t *testing.T) {
	one, root := h.as(t, "one", ""), h.as(t, "root", "")
	root.script(`busctl monitor org.aether.Manager1 >/tmp/monitored 2>&1 & echo $! >/tmp/monitor`)
	root.awaits("Monitoring", "cat", "/tmp/monitored")
	path := strings.Trim(strings.Fields(one.script(managerCall + `StartRun 'sa{sv}' /home/one/work 2 Name s bus Command as 2 sleep 1000`))[1], `"`)
	run := " org.aether.Manager1 " + path + " org.aether.Manager1.Run "
	one.shows(`s "running"`, "sh", "-c", "busctl get-property"+run+"Status")
	one.shows(`"bus"`, "sh", "-c", managerCall+"WaitEvents tu 0 5")
	one.shows(`si "interrupted" 143`, "sh", "-c", "busctl call"+run+"Wait & busctl call"+run+"Stop u 5; wait")
	one.script("busctl call" + run + "Remove b false")
	root.awaits("Member=InterfacesRemoved", "cat", "/tmp/monitored") // though nobody has subscribed
	root.script("kill $(cat /tmp/monitor)")
}

func (h installedHost) activation(t *testing.T) {
	one, root := h.as(t, "one", "/home/one/work"), h.as(t, "root", "")
	one.run("aether", "run", "-d", "--name", "a")
	service := "aether-coord@" + idOf(one, "a") + ".service"
	root.fails("inactive", "systemctl", "is-active", service)
	// More starts than systemd allows by default, with calls that race each exit.
	one.run("aether", "shell", "a", "--", "sh", "-ec", "for pause in 0.45 0.29 0.45 0.30 0.45 0.31 0.45 0.32 0.45 0.45 0.45; do aether-internal status; sleep $pause; done")
	if starts := root.script("journalctl -u " + service + " | grep -c Started"); len(starts) == 1 && starts < "7" {
		t.Errorf("the service was started %s times", starts)
	}
	root.awaits("Serving run", "sh", "-c", "aether shell a -- aether-internal status >/dev/null; systemctl show --property=StatusText "+service)
	root.awaits("inactive", "systemctl", "is-active", service)
	one.shows("uid="+one.run("id", "-u")+"(one)", "aether", "shell", "a", "--", "id")
	one.fails("cgroup controllers", "aether", "run", "--memory", "64m", "--", "true")
	one.fails("Permission denied", "ls", "/var/lib/aether/db")
	one.fails("Permission denied", "ls", "/run/aetherd/runs")
	root.fails("another aetherd", "aetherd", "standalone", "--dir", "/var/lib/aether")
}

func (h installedHost) members(t *testing.T) {
	one, two, root := h.as(t, "one", "/home/one/work"), h.as(t, "two", "/home/two/work"), h.as(t, "root", "")
	private := idOf(one, "a")

	// Two sees nothing of a workspace that it cannot read: no run, event or signal.
	two.script(`dbus-monitor --system >~/signals 2>&1 & echo $! >~/pids; aether events -f >~/events 2>&1 & echo $! >>~/pids`)
	one.script("aether pause a; aether resume a")
	two.run("aether", "run", "--name", "own", "--", "true")
	two.awaits("own", "cat", "/home/two/events")
	if seen := two.script(`kill $(cat ~/pids); cat ~/signals ~/events; aether ps --json; busctl tree org.aether.Manager1
		busctl call org.aether.Manager1 /org/aether/Manager1 org.freedesktop.DBus.ObjectManager GetManagedObjects`); strings.Contains(seen, private) || strings.Contains(seen, "retry") {
		t.Errorf("two can see one's run:\n%s", seen)
	}
	two.fails("no run", "busctl", "get-property", "org.aether.Manager1", "/org/aether/Manager1/run/"+private, "org.aether.Manager1.Run", "Task")

	// In a shared workspace they see each other, and an overlap lets them talk.
	root.run("mkdir", "/srv/team")
	root.script("cp -r /home/one/work /srv/two; chown -R two: /srv/two")
	two = h.as(t, "two", "/srv/two")
	one.script("git config aether.workspace /srv/team; aether run -d --name left; git config --unset aether.workspace")
	two.script("git config aether.workspace /srv/team; aether run -d --name right")
	send := []string{"aether", "shell", "right", "--", "aether-internal", "send", idOf(two, "left"), "hello"}
	two.fails("-32001", send...)
	one.run("aether", "shell", "left", "--", "sh", "-c", "echo left >file")
	two.run("aether", "shell", "right", "--", "sh", "-c", "echo right >file")
	two.awaits("CONFLICT  file", "aether", "radar")
	two.run(send...)
	root.run("aether", "say", "left", "true")
	one.awaits("Co-authored-by: root <root@aether.local>", "aether", "shell", "left", "--", "cat", "/run/aether/co-authors")
	one.awaits("Co-authored-by: two <two@example.test>", "aether", "shell", "left", "--", "cat", "/run/aether/co-authors")

	// Seeing is not controlling, until polkit says so.
	for _, command := range []string{"stop left", "logs left", "say left hi", "shell left -- id", "attach left", "mail left", "rm left", "pause left",
		"diff left", "land left", "sync left", "evidence list left", "evidence show left", "evidence export left", "rm --discard left"} {
		two.fails("manage-others", append([]string{"aether"}, strings.Fields(command)...)...)
	}
	must.Pass(t, os.WriteFile(h.Path("/etc/polkit-1/rules.d/10-test.rules"), []byte(`polkit.addRule(function(action, subject) {
		if (subject.user == "two") return action.id == "org.aether.manager1.manage-others" ? polkit.Result.YES : polkit.Result.NO;
	});`), 0o644))
	two.awaits("(one)", "aether", "shell", "left", "--", "id")
	two.fails("start-runs", "aether", "run", "--", "true")
	left := idOf(two, "left")
	two.run("aether", "rm", "-f", "--discard", "left", "right", "own")

	// A short name that no run has must not reach a run whose ID happens to start with it.
	two.fails("no run", "aether", "land", left[:1])
	two.fails("no run", "aether", "land", left[:3])
	two.shows("+left", "aether", "diff", left[:4])
}

func (h installedHost) restarts(t *testing.T) {
	one, root := h.as(t, "one", "/home/one/work"), h.as(t, "root", "")
	one.run("aether", "run", "-d", "--name", "b", "--", "sh", "-c",
		`until [ -e stop ]; do aether-internal status >/dev/null || echo FAILED; sleep 0.02; done; aether-internal send `+idOf(one, "a")+` bye; echo done; sleep 1000`)
	inA := func(script string) []string { return []string{"aether", "shell", "a", "--", "sh", "-ec", script} }
	one.run("aether", "shell", "b", "--", "aether-internal", "send", idOf(one, "a"), "first")
	one.run("aether", "say", "a", "mark=$$; echo before$((1+1))")
	batch := one.run(inA("aether-internal inbox")...)
	for i, disturbance := range []string{
		"systemctl kill -s KILL aetherd", "systemctl restart aetherd",
		"systemctl kill --kill-whom=main -s KILL containerd; systemctl start containerd", "systemctl restart containerd",
		"aether shell a -- aether-internal status; systemctl kill -s KILL aether-coord@" + idOf(one, "a") + ".service",
	} {
		root.script(disturbance)
		// The same batch and token, the same shell on the same terminal, and reports still work.
		one.awaits(batch, inA("aether-internal inbox")...)
		one.run("aether", "say", "a", fmt.Sprintf(`[ "$mark" = $$ ] && echo same$((%d))`, i))
		one.awaits(fmt.Sprint("same", i), "aether", "logs", "a")
		one.run(inA("aether-internal report blocked --summary waiting")...)
	}
	one.shows("before2", "aether", "logs", "a")
	one.run(inA(`aether-internal ack "$(aether-internal inbox | grep -o 'ack-[0-9a-f]*')"`)...)
	one.run("aether", "shell", "b", "--", "touch", "stop")
	one.awaits("done", "aether", "logs", "b")
	if logs := one.run("aether", "logs", "b"); strings.Contains(logs, "FAILED") {
		t.Errorf("calls failed:\n%s", logs)
	}
	root.run("systemctl", "is-active", "aether-net-"+idOf(one, "b")+".scope", "aether-terminal-"+idOf(one, "b")+".scope")
}

func (h installedHost) reboot(t *testing.T) {
	one := h.as(t, "one", "/home/one/work")
	one.run("aether", "shell", "a", "--", "sh", "-c", "echo kept | tee ~/note >note")
	h.Reboot(t)
	one.awaits(`"status":"interrupted"`, "aether", "show", "a", "--json")
	one.shows("finish", "aether", "evidence", "list", "a")
	one.shows("+kept", "aether", "diff", "a")
	one.run("aether", "resume", "a")
	one.shows("before2", "aether", "logs", "a")
	one.shows("kept\nkept\n", "aether", "shell", "a", "--", "sh", "-c", "cat ~/note note; aether-internal inbox")
	one.shows(`"body":"bye"`, "aether", "shell", "a", "--", "aether-internal", "inbox")
	one.awaits(`"status":"interrupted"`, "aether", "show", "b", "--json")
	one.run("aether", "rm", "-f", "a", "b")

	// Whoever lands it, it lands as its member.
	h.as(t, "two", "").fails("no run", "aether", "land", "a")
	h.as(t, "root", "").run("aether", "land", "a")
	one.shows("<one one@example.test kept", "sh", "-c", `echo "<"$(find . -printf '%u\n' | sort -u) $(git log -1 --format=%ce) $(cat note)`)
}

// With no run left, nothing of Aether is running or mounted, and a call starts it again.
func (h installedHost) idle(t *testing.T) {
	one, root := h.as(t, "one", ""), h.as(t, "root", "")
	root.awaits("inactive", "systemctl", "is-active", "aetherd")
	if left := root.script(`systemctl list-units --all --plain --no-legend 'aether-*' | grep -v aether-gc || true; grep /var/lib/aether /proc/mounts || true; ls /var/lib/aether/runs`); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
	// Some of these arrive just as the daemon leaves.
	one.script("for pause in 0.28 0.29 0.30 0.31 0.32 0.35 0.40 0.45; do aether ps; sleep $pause; done")
}
