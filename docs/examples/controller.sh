#!/bin/bash
# A controller for aether exec: it warns the model after its first denied tool call,
# and cancels the run at the third. It passes the frames on, and needs jq.
#
#   controller.sh [flags for aether exec] "task"
set -eu

pipes=$(mktemp -d)
trap 'rm -r "$pipes"' EXIT
mkfifo "$pipes/controls" "$pipes/frames"
aether exec --exec-protocol 2 "$@" <"$pipes/controls" >"$pipes/frames" &
agent=$!
exec 3>"$pipes/controls"

sequence=0 denials=0 session=

# send ACTION [NOTE]. A run that has just ended takes no control, which is no error.
send() {
	jq -cn --arg session "$session" --argjson sequence "$sequence" --arg action "$1" --arg note "${2-}" \
		'{protocol: "aether.exec.control/2", $sequence, correlation_id: $session, $action, $note}' >&3 || true
	sequence=$((sequence + 1))
}

while IFS= read -r frame; do
	printf '%s\n' "$frame"
	case $(jq -r 'if .approved == false then "denied" else .type end' <<<"$frame") in
	session)
		session=$(jq -r .correlation_id <<<"$frame")
		;;
	denied)
		denials=$((denials + 1))
		case $denials in
		1) send steer "Use only the tools that you were given." ;;
		3) send cancel ;;
		esac
		;;
	esac
done <"$pipes/frames"
wait "$agent"
