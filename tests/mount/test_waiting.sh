#!/bin/bash
# These tests wait for files that take very long to size, and then give up or go on.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

# Work stops only at the end of a chunk, which under a sanitizer must not take too long.
MANY=4000000 SELECTIONS=15
if is_sanitized; then MANY=1000000; fi
if grep -q __tsan_init "$CTFFS"; then MANY=400000 SELECTIONS=2; fi

# write_trace EVENTS [SELECTIONS]: the trace is quick to scan, but in $slow_file each event meets 40
# conditions in each of the nested selections.
write_trace() {
	mkdir trace
	echo '/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
		event { name = e; fields := struct { integer { size = 8; } n; }; };' >trace/metadata
	yes | head -c "$1" >trace/stream
	local step
	step=where/$(seq -s , -f 'n!=%.0f' 20 59)
	slow_file=events/$(yes "$step/" | head -n "${2-$SELECTIONS}" | tr -d '\n')all.jsonl
}

cpu_ticks() { awk '{ print $14 + $15 }' "/proc/$(server_pid)/stat"; }

is_idle() {
	local before
	before=$(cpu_ticks)
	sleep 0.3
	[ "$(cpu_ticks)" = "$before" ]
}

is_busy() { ! is_idle; }
has_lines() { [ "$(wc -l <"$1")" -ge "$2" ]; }

# The waiter must still be waiting, so that it is the signal that ends it.
end_waiter() {
	local status=0
	kill "$1"
	wait "$1" || status=$?
	same "$status" 143
}

test_a_long_wait_holds_up_nobody_else() {
	write_trace "$MANY"
	mount_trace trace lazy,threads=2
	local waiters=() waiter
	for waiter in {1..20}; do
		stat "mnt/$slow_file" &
		waiters+=($!)
	done
	ls mnt/events >/dev/null
	grep -q byte_order mnt/metadata.txt
	cmp -n 100000 mnt/streams/stream/raw trace/stream
	for waiter in "${waiters[@]}"; do end_waiter "$waiter"; done
	unmount
}

test_ctrl_c_frees_a_reader_and_a_harmless_signal_does_not() {
	write_trace "$MANY"
	mount_trace trace lazy,threads=2
	timeout -s INT 0.5 cat "mnt/$slow_file" || same $? 124
	# shellcheck disable=SC2016
	timeout -s USR1 -k 0.5 0.5 bash -c 'trap : USR1; [ -s "$1" ]; touch gave-up' bash "mnt/$slow_file" || true
	is_gone gave-up
	unmount
}

test_ctrl_c_stops_the_work_of_that_file_only() {
	write_trace "$MANY"
	mount_trace trace lazy,threads=2
	stat "mnt/$slow_file" &
	local endless=$!
	stat -c %s mnt/events/where/n=10/all.txt >size &
	local other=$!
	sleep 0.1
	end_waiter "$endless"
	wait "$other"
	same "$(cat size)" $((MANY * $(echo 'e: { n = 10 }' | wc -c) / 2))
	eventually is_idle
	same "$(cat mnt/problems.txt)" ''
	unmount
}

test_a_long_sizing_makes_way_for_new_packets() {
	write_trace "$MANY"
	mount_trace trace follow,threads=2
	stat "mnt/$slow_file" &
	local waiter=$!
	sleep 0.2
	echo >>trace/stream
	eventually grep -q "^events: $((MANY + 1))$" mnt/summary.txt
	end_waiter "$waiter"
	unmount
}

test_a_long_answer_makes_way_for_new_packets() {
	write_trace "$MANY"
	mount_trace trace follow,threads=2
	stat "mnt/${slow_file%/*}/stats/n/summary.tsv" &
	local waiter=$!
	eventually is_busy
	echo >>trace/stream
	eventually grep -q "^events: $((MANY + 1))$" mnt/summary.txt
	end_waiter "$waiter"
	unmount
}

# Each reader asks one new question after another, and notes each answer in the file of its name.
test_answers_and_new_packets_do_not_starve_each_other() {
	write_trace 20000 2
	mount_trace trace follow,threads=2
	local readers=() reader events=20000
	for reader in 1 2 3; do
		for ((n = 1000 * reader; ; n++)); do
			[ -e stop ] && break
			cat "mnt/${slow_file%/*}/where/n!=$n/stats/n/summary.tsv" >>"$reader"
			echo >>"answers-$reader"
		done &
		readers+=($!)
	done
	for _ in 1 2; do
		rm -f answers-*
		until [ -e answers-1 ] && [ -e answers-2 ] && [ -e answers-3 ]; do
			echo >>trace/stream
			events=$((events + 1))
			sleep 0.02
		done
		eventually has_lines mnt/events/all.txt "$events"
	done
	touch stop
	for reader in "${readers[@]}"; do wait "$reader"; done
	unmount
}

test_many_endless_files_keep_out_neither_the_root_nor_a_small_file() {
	write_trace "$MANY"
	mount_trace trace threads=2
	local waiters=() waiter
	for waiter in {101..108}; do
		stat "mnt/${slow_file%/*}/where/n!=$waiter/all.jsonl" &
		waiters+=($!)
	done
	eventually is_busy
	ls -l mnt
	grep -q $'\t'"$MANY" mnt/events/classes.tsv
	for waiter in "${waiters[@]}"; do end_waiter "$waiter"; done
	eventually is_idle
	unmount
}

test_work_after_the_scan_shows_progress() {
	need script
	write_trace "$MANY"
	script -qfec "timeout --foreground 100 \"$CTFFS\" cat trace summary.txt '${slow_file%/*}/count-by/n.tsv'" terminal &
	eventually grep -qs 'working for [0-9.]* s, .* read' terminal
}

test_a_sizing_that_makes_way_goes_on_where_it_stopped() {
	write_trace $((MANY / 13)) 2
	mount_trace trace follow,threads=2
	stat "mnt/$slow_file" >/dev/null &
	local waiter=$!
	while kill -0 "$waiter" 2>/dev/null; do
		echo >>trace/stream
		sleep 0.02
	done
	wait "$waiter"
	ctffs cat trace events/all.jsonl >wanted
	eventually cmp -s wanted "mnt/$slow_file"
	unmount
}

run_tests "$@"
