package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"aether/internal/api"
	"aether/internal/must"
)

// assistant checks, under the real polkit, that an assistant does no more than its member.
func (h installedHost) assistant(t *testing.T) {
	one, two, root := h.as(t, "one", "/home/one/work"), h.as(t, "two", "/home/two/work"), h.as(t, "root", "")
	root.script("mkdir /srv/shared /srv/crew; groupadd team; gpasswd -M one,two team; chgrp team /srv/crew; chmod 750 /srv/crew")
	one.script("git config aether.workspace /srv/crew; aether run -d --name ours -- cat; git config --unset aether.workspace")
	one.script("aether run -d --name private; git config aether.workspace /srv/shared; aether run -d --name seen -- cat; git config --unset aether.workspace")
	two.run("aether", "assistant", "-d", "--", "cat")
	two.run("aether", "approvals", "auto", "on")
	// The bridge's input stays open until it has answered.
	call := func(tool, arguments string) []string {
		return []string{"aether", "shell", "assistant", "--", "sh", "-c", `cd $(mktemp -d); mkfifo done
			{ echo "$0"; cat done; } | /opt/aether/aether-server mcp --assistant | { head -n 1; : >done; }`,
			fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"aether_%s","arguments":%s}}`, tool, arguments)}
	}
	pending := func(title string, argv []string) (id string, answer func() string) {
		var output strings.Builder
		cmd := two.command(argv...)
		cmd.Stdout = &output
		must.Pass(t, cmd.Start())
		two.awaits(title, "aether", "approvals")
		var list []api.Approval
		must.Pass(t, json.Unmarshal([]byte(two.run("aether", "approvals", "--json")), &list))
		return list[0].ID, func() string { must.Pass(t, cmd.Wait()); return output.String() }
	}
	const seen = `{"run_id":"seen"}`

	two.shows(`"name":"seen"`, call("list_runs", "{}")...)
	two.shows(`"runs":[]`, call("list_runs", `{"mine":true}`)...)
	two.shows("-32000", call("get_run", `{"run_id":"private"}`)...)
	two.shows(`"name":"ours"`, call("get_run", `{"run_id":"ours"}`)...)
	root.run("groupdel", "team")
	two.shows("-32000", call("get_run", `{"run_id":"ours"}`)...)
	two.shows("manage-others", call("pause_run", seen)...)
	two.shows("manage-others", call("run_history", seen)...)
	two.shows(`"image":"saved"`, call("save_environment", "{}")...)
	two.shows(`"image":"saved"`, "aether", "profile", "show", "--json")
	two.run("aether", "image", "rm", "saved")

	// Auto-approval does not cover another's run, and approving it takes the right.
	id, answer := pending("Stop one's run seen", call("stop_run", seen))
	two.fails("manage-others", "aether", "approvals", "approve", id)
	one.fails("no call", "aether", "approvals", "approve", id)
	root.fails("no call", "aether", "approvals", "approve", id)
	rules := h.Path("/etc/polkit-1/rules.d/10-assistant.rules")
	must.Pass(t, os.WriteFile(rules, []byte(`polkit.addRule(function(action, subject) {
		if (subject.user == "two") return action.id == "org.aether.manager1.manage-others" ? polkit.Result.YES : polkit.Result.NO;
	});`), 0o644))
	two.awaits(`"entries"`, call("run_history", seen)...)
	two.script(managerCall + "Decide sb " + id + " true")
	if got := answer(); !strings.Contains(got, "stopped by two") {
		t.Errorf("the stop gave %s", got)
	}
	one.shows("Stop one's run seen", "aether", "events")

	// Nor does it cover what the member may no longer do.
	id, answer = pending("your image", call("save_environment", "{}"))
	two.fails("start-runs", "aether", "approvals", "approve", id)
	two.run("aether", "approvals", "decline", id)
	if got := answer(); !strings.Contains(got, "two declined") {
		t.Errorf("the save gave %s", got)
	}

	must.Pass(t, os.Remove(rules))
	two.awaits("manage-others", call("pause_run", seen)...)
	two.run("aether", "rm", "-f", "assistant")
	one.run("aether", "rm", "-f", "--discard", "private", "seen", "ours")
}
