#!/bin/bash
# Traces that real tracers write here and now.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

# shellcheck source=tests/mount/lttng.sh
. "$SOURCE/tests/mount/lttng.sh"

test_lttng_ust() {
	need lttng lttng-sessiond babeltrace2
	start_lttng
	start_session trace --subbuf-size 16k --tracefile-size 64k
	traced ls -lR "$SOURCE/tests" >/dev/null
	lttng -q rotate "$session"
	traced bash -c 'for i in {1..300}; do x+=more; done'
	end_session
	mount_trace trace
	peer trace | cmp - mnt/events/all.txt
	[ "$(wc -l <mnt/events/by-class/lttng_ust_libc:malloc.txt)" -gt 1000 ]
	ctffs check trace
	unmount
}

test_lttng_ust_live() {
	need lttng lttng-sessiond babeltrace2
	start_lttng
	mkdir trace
	mount_trace trace follow,no_delta
	tail -s 0.05 -n +1 -f mnt/events/all.txt >followed &
	local follower=$! round
	start_session trace --switch-timer 100000 --subbuf-size 16k
	for round in 1 2 3; do
		traced ls -lR "$SOURCE/tests" >/dev/null
		cp "$(command -v id)" "round-$round"
		traced "./round-$round" >/dev/null
		eventually grep -q "procname = \"round-$round\"" followed
		if [ "$round" = 2 ]; then lttng -q rotate "$session"; fi
	done
	end_session
	peer --no-delta trace | sort >wanted
	eventually sh -c 'sort followed | cmp -s - wanted'
	same "$(sed -n '/: error: /p' mnt/problems.txt)" ''
	kill "$follower"
	unmount
}

test_barectf() {
	need barectf cc babeltrace2
	mkdir trace
	barectf generate --metadata-dir trace "$SOURCE/tests/mount/barectf/config.yaml"
	cc -I . -o tracer barectf.c "$SOURCE/tests/mount/barectf/tracer.c"
	./tracer >trace/stream
	mount_trace trace
	peer trace | cmp - mnt/events/all.txt
	same "$(wc -l <mnt/events/all.txt)" 2000
	ctffs check trace
	unmount
}

run_tests "$@"
