#!/bin/sh
# Removes the files of the manifest. Data, configuration and accounts stay.
set -eu
. packaging/common.sh
. packaging/lib/service.sh

# Prints the sockets and mounts that runs still hold.
held_by_runs() {
	if has_live_systemd; then
		systemctl list-units --state=active --plain --no-legend 'aether-coord@*.socket' | cut -d ' ' -f 1
	fi
	cut -d ' ' -f 5 /proc/self/mountinfo | sed -n '\|^/var/lib/aether/|p'
}

if ! is_staging; then
	is_root || die "cannot uninstall: not root; run sudo make uninstall"
	refuse_to_touch_a_package
	held=$(held_by_runs)
	[ -z "$held" ] || die "cannot uninstall: runs still hold" "$held" \
		"List them with aether ps, and end them with aether stop and aether rm."
fi

if has_live_systemd && [ -e /usr/lib/systemd/system/aetherd.socket ]; then
	# shellcheck disable=SC2086 # one word for each unit
	systemctl disable --now $enabled_units
	systemctl stop aetherd.service
fi

manifest | while read -r _ target _; do
	case $target in /usr/*) rm -f "$DESTDIR$target" ;; esac
done
for dir in /usr/libexec/aether /usr/share/doc/aether/*/ /usr/share/doc/aether; do
	[ ! -d "$DESTDIR$dir" ] || rmdir --ignore-fail-on-non-empty "$DESTDIR$dir"
done

if has_live_systemd; then
	reload_systemd_and_bus
fi
echo "Aether is uninstalled. $DESTDIR/var/lib/aether and $DESTDIR/etc/aether are left as they were."
