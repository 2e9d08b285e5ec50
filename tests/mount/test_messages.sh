#!/bin/bash
# These tests check that losses, damage and failed reads are spoken of.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

test_cat_warns_of_losses() {
	"$WORKLOAD" lossy --events 20000 --packet-kib 8 --loss
	local lost path
	lost=$(ctffs cat lossy summary.txt | sed -n 's/^discarded events: //p')
	[ "$lost" -gt 0 ]
	for path in events/all.txt events/classes.tsv; do
		ctffs cat lossy "$path" "$path" 2>warnings >/dev/null
		same "$(grep -c "discarded $lost events" warnings)" 1
	done
	same "$(ctffs cat lossy metadata.txt problems.txt packets/0/raw 2>&1 >/dev/null)" ''
	"$WORKLOAD" whole --events 100
	same "$(ctffs cat whole 2>&1 >/dev/null)" ''
}

test_a_table_of_a_damaged_trace_comes_with_a_warning() {
	"$WORKLOAD" trace --events 2000 --streams 1 --packet-kib 4
	truncate -s 6000 trace/channel0_0
	refused 0 'warning: not all of the trace can be read (2 errors)' ctffs cat trace events/classes.tsv
	refused 1 'channel0_0:.*error' ctffs cat trace
}

test_a_failed_read_is_explained_and_passes() {
	"$WORKLOAD" trace --events 2000 --streams 1 --packet-kib 4
	cp trace/channel0_0 whole
	ctffs cat trace >wanted
	mount_trace trace 2>log
	same "$(cat mnt/problems.txt)" ''
	: >trace/channel0_0
	refused 1 'Input/output error' cat mnt/events/all.txt
	refused 1 'Input/output error' cat mnt/packets/1/raw
	refused 1 'Input/output error' stat mnt/events/all.csv
	cat mnt/problems.txt
	same "$(grep -c '^events/all.txt:[0-9]*: error: .*channel0_0' mnt/problems.txt)" 1
	same "$(cut -d : -f 1 mnt/problems.txt | xargs)" 'events/all.txt packets/1/raw events/all.csv'
	same "$(stat -c %s mnt/problems.txt)" "$(wc -c <mnt/problems.txt)"
	sed 's/^ctffs: //' log | cmp - mnt/problems.txt
	cat whole >trace/channel0_0
	cmp wanted mnt/events/all.txt
	same "$(wc -l <mnt/events/all.csv)" 2001
	unmount
}

test_a_deleted_stream_is_an_io_error() {
	"$WORKLOAD" trace --events 2000 --streams 100 --packet-kib 4
	ulimit -n 64
	mount_trace trace
	rm trace/channel*
	refused 1 'Input/output error' stat mnt/events/all.csv
	grep -q '^events/all.csv:0: error: .*channel0_' mnt/problems.txt
	unmount
}

test_control_characters_are_escaped_on_a_terminal_only() {
	need script
	mkdir trace
	echo '/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
		event { name = e; fields := struct { string s; }; };' >trace/metadata
	printf 'a\033[31m\007\302\233é\0' >trace/stream
	ctffs cat trace events/by-class/e.csv | grep -qF "$(head -c -1 trace/stream)"
	script -qec "\"$CTFFS\" cat trace events/by-class/e.csv events/all.txt streams/stream/raw" /dev/null >terminal
	same "$(grep -cF 'a\e[31m\a\xc2\x9bé' terminal)" 3
	same "$(tr -cd '\033\007\233' <terminal)" ''
}

run_tests "$@"
