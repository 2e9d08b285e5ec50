#!/bin/bash
# These tests start and end mounts, and check the refusals to mount.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

test_a_missing_mount_point_is_made_and_removed() {
	"$WORKLOAD" 'a, é' --events 100
	ctffs 'a, é' 'new point'
	same "$(timeout 60 wc -l <'new point/events/all.txt')" 100
	same "$(findmnt -n -o FSTYPE 'new point')" fuse.ctffs
	fusermount3 -u 'new point'
	eventually is_gone 'new point'
}

test_bad_input_gets_one_message_and_leaves_nothing() {
	mkdir empty broken
	echo 'trace {' >broken/metadata
	"$WORKLOAD" trace --events 100
	refused 1 'empty: no trace' ctffs empty mnt
	refused 1 'absent: No such file' ctffs absent mnt
	refused 1 'metadata:[12]: error' ctffs broken mnt
	refused 1 'absent' ctffs trace mnt -o keyfile=absent
	is_gone mnt
	refused 1 'cannot be made' ctffs trace no/such/point
	refused 1 'not a directory' ctffs trace trace/metadata
	refused 1 'busy' ctffs trace broken
	refused 1 'hide the trace' ctffs trace . -o nonempty
	mount_trace trace
	refused 1 'busy' ctffs trace mnt
	unmount
}

test_usage() {
	"$WORKLOAD" trace --events 100
	refused 2 'TRACE is missing' ctffs
	refused 2 'MOUNTPOINT is missing' ctffs trace
	refused 2 'clock=mars' ctffs trace mnt -o clock=mars
	refused 2 'threads=0' ctffs cat trace -o threads=0
	refused 2 'nonsense' ctffs cat trace -o nonsense
	refused 2 'nonsense' ctffs trace mnt -o nonsense
	refused 1 'No such file' ctffs cat trace nothing.txt
	refused 1 'Is a directory' ctffs cat trace events
	refused 1 'No space' sh -c "\"$CTFFS\" cat trace >/dev/full"
	is_gone mnt
	ctffs --help | grep -q '^Usage: ctffs TRACE MOUNTPOINT'
	ctffs --version | grep -q '^ctffs [0-9]'
}

test_signals_unmount() {
	"$WORKLOAD" trace --events 100
	local signal
	for signal in INT TERM; do
		mount_trace trace
		exec 3<mnt/events/all.txt
		kill -s "$signal" "$(server_pid)"
		wait "$server"
		exec 3<&-
		is_gone mnt
	done
}

test_progress_shows_on_a_terminal_only() {
	need script
	mkdir slow
	# The scan of this file of zeros, with one bit for each event, outlasts any test.
	echo '/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
		event { name = e; fields := struct { integer { size = 1; } n; }; };' >slow/metadata
	truncate -s 100G slow/stream
	script -qec "timeout --foreground 2 \"$CTFFS\" check slow" terminal || true
	grep -q 'reading events, [0-9]*% of' terminal
	timeout 1 "$CTFFS" check slow 2>piped || true
	[ ! -s piped ]
}

# as_nobody MODE SCRIPT: runs a script as an ordinary user, to whom /dev/fuse has that mode.
as_nobody() {
	[ "$(id -u)" = 0 ] || skip "only root can act as another user"
	need unshare setpriv
	# That user may be unable to enter the checkout, so it gets copies of what it reads there.
	[ -e ctffs ] || cp "$CTFFS" .
	if [[ ${TSAN_OPTIONS-} =~ suppressions=([^:]+) ]]; then
		cp "${BASH_REMATCH[1]}" suppressions
		local -x TSAN_OPTIONS=$TSAN_OPTIONS:suppressions=$PWD/suppressions
	fi
	mkdir -p dev
	chmod 777 .
	# shellcheck disable=SC2016
	timeout "$SERVER_SECONDS" unshare --mount sh -ec '
		mount -t tmpfs none dev
		cp -a /dev/fuse dev/
		chmod "$1" dev/fuse
		mount --bind dev/fuse /dev/fuse
		exec setpriv --reuid 65534 --regid 65534 --clear-groups sh -ec "$2"' sh "$@"
}

test_an_ordinary_user() {
	"$WORKLOAD" trace --events 100
	as_nobody 666 './ctffs trace mnt; wc -l <mnt/events/all.txt >count; fusermount3 -u mnt'
	same "$(cat count)" 100
	refused 1 'FUSE is not available.*ctffs cat' as_nobody 600 './ctffs trace mnt'
	chmod 600 trace/channel0_1
	refused 1 'channel0_1.*Permission denied' as_nobody 666 './ctffs cat trace >lines'
	same "$(wc -l <lines)" 75
	chmod 600 trace/metadata
	refused 1 'metadata.*Permission denied' as_nobody 666 './ctffs trace mnt'
}

run_tests "$@"
