#!/bin/sh
# Tells story.sh against a throwaway standalone daemon, and cleans up.
set -eu

project=$(cd "$(dirname "$0")/../.." && pwd)
if [ "$(id -u)" -ne 0 ]; then
	echo "The demo starts containers, so it needs root: sudo make demo" >&2
	exit 1
fi

# /tmp is often a tmpfs, on which not every kernel can keep an overlay's changes.
dir=$(mktemp -d /var/tmp/aether-demo.XXXXXX)
export PATH="$project/bin:$PATH" AETHER_BUS="unix:path=$dir/state/bus"

clean_up() {
	status=$?
	trap - EXIT
	[ "$status" -eq 0 ] || cat "$dir/log" >&2
	for run in $(aether ps 2>/dev/null | awk 'NR > 1 { print $1 }'); do
		aether rm --force --discard "$run" || status=1
	done
	if ! kill "$daemon" 2>/dev/null || ! wait "$daemon" || grep -F "$dir" /proc/self/mountinfo >&2; then
		status=1
	fi
	rm -rf --one-file-system "$dir"
	[ "$status" -ne 0 ] || first_steps
	exit "$status"
}

first_steps() {
	cat <<-EOT

		The demo passed, and has cleaned up. For a first run on your own repository:

		  with systemd                          without
		    sudo make install                     sudo bin/aetherd standalone &
		    sudo usermod -aG aether \$USER         export AETHER_BUS=unix:path=/var/lib/aether-standalone/bus
		    (log in again)                        export PATH=\$PWD/bin:\$PATH

		  cd YOUR_REPOSITORY
		  aether run                            # a shell in a run; Ctrl-] detaches
		  aether agents                         # the agents that you have installed
		  aether run --agent claude "the task"  # or another of them
		  aether ps
		  aether land NAME                      # merge its work into your branch
	EOT
}

# In a session of its own, the daemon is still there to clean up after Ctrl-C.
setsid aetherd standalone --dir "$dir/state" >"$dir/log" 2>&1 &
daemon=$!
trap clean_up EXIT
trap 'exit 130' INT TERM HUP
until grep -q 'is ready' "$dir/log"; do
	kill -0 "$daemon"
	sleep 0.05
done

"$project/e2e/demo/story.sh" "$dir"
