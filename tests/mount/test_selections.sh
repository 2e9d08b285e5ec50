#!/bin/bash
# These tests name selections through a mount, rightly and wrongly, and in great numbers.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

visit() { seq -f 'mnt/events/where/tid=%.0f/by-time' "$1" "$2" | xargs stat -c %i >/dev/null; }
resident_kib() { awk '/^RssAnon/ { print $2 }' "/proc/$(server_pid)/status"; }

test_a_wrong_selection_is_einval() {
	"$WORKLOAD" trace --events 100
	mount_trace trace
	same "$(ls mnt/events/where/tod=1)" error.txt
	grep -q '.tid.' mnt/events/where/tod=1/error.txt
	refused 1 'Invalid argument' cat mnt/events/where/tod=1/all.txt
	unmount
}

test_hidden_names_do_not_exist() {
	"$WORKLOAD" trace --events 100
	mount_trace trace
	is_gone mnt/events/where/.git
	is_gone mnt/events/by-time/.editorconfig
	is_gone mnt/events/where/tid=1/where/.hg
	same "$(wc -l <mnt/events/by-time/..+1h/all.txt)" 100
	same "$(ls mnt/events/by-time/..soon)" error.txt
	unmount
}

test_an_empty_selection_has_a_hint() {
	"$WORKLOAD" trace --events 2000
	mount_trace trace lazy
	local path
	for path in where/name=sched_swich by-time/100ms..200ms where/name=sched_swich/by-time/+0s..; do
		[[ $(ls "mnt/events/$path") = *hint.txt* ]]
		grep -qE 'sched_switch|\+100ms' "mnt/events/$path/hint.txt"
		same "$(cat "mnt/events/$path/all.txt")" ''
		ctffs cat trace "events/$path/all.txt" 2>said
		sed 's/^ctffs: hint: //' said | cmp - "mnt/events/$path/hint.txt"
		same "$(ctffs cat trace "events/$path/hint.txt" 2>&1 >/dev/null)" ''
	done
	for path in . where/name=sched_switch by-time/..+1ms; do
		is_gone "mnt/events/$path/hint.txt"
		[[ $(ls "mnt/events/$path") != *hint.txt* ]]
		same "$(ctffs cat trace "events/$path/all.txt" 2>&1 >/dev/null)" ''
	done
	unmount
}

test_a_slash_in_an_expression_is_explained() {
	"$WORKLOAD" trace --events 100
	refused 1 'No such file.*%2F' ctffs cat trace events/where/filename=/etc/passwd/all.txt
	refused 1 'No such file.*%2F' ctffs ls trace 'events/where/filename="a/b"'
	ctffs cat trace README | grep -q %2F
}

test_a_shell_keeps_its_directory_among_many_selections() {
	"$WORKLOAD" trace --events 100
	mount_trace trace
	local top=$PWD directory=$PWD/mnt/events/where/tid=1000/by-time/+0s..
	(
		cd "$directory"
		(cd "$top" && visit 2000 9000)
		same "$(env pwd -P)" "$directory"
		grep -q 'tid = 1000 ' all.txt
	)
	unmount
}

test_forgotten_selections_are_freed() {
	"$WORKLOAD" trace --events 100
	mount_trace trace
	local number
	number=$(stat -c %i mnt/events/all.txt)
	visit 1 6000
	# A sanitizer holds on to what is freed, and has its own check for leaks.
	if ! is_sanitized; then
		local before
		before=$(resident_kib)
		visit 6001 30000
		[ "$(resident_kib)" -lt $((before + 4096)) ]
	fi
	grep -q 'tid = 1000 ' mnt/events/where/tid=1000/all.txt
	same "$(stat -c %i mnt/events/all.txt)" "$number"
	unmount
}

run_tests "$@"
