#!/bin/bash
# Through a mount, everyday tools see ordinary files.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

test_tools_see_what_they_would_in_a_copy() {
	"$WORKLOAD" trace --events 40000 --packet-kib 16
	mkdir copy
	ctffs cat trace >copy/all.txt
	local script options
	# shellcheck disable=SC2016
	for script in 'cat "$1"/all.txt' 'tail -n 7 "$1"/all.txt' 'tac "$1"/all.txt' 'wc -c <"$1"/all.txt' \
		'dd if="$1"/all.txt bs=4097 skip=999 count=3 status=none' 'tar -C "$1" -c all.txt | tar -xO' \
		'cp -f "$1"/all.txt copied-$$ && cat copied-$$'; do
		for options in nocache lazy,nocache; do
			mount_trace trace "$options"
			sh -c "$script" sh mnt/events | cmp - <(sh -c "$script" sh copy)
			unmount
		done
	done
}

test_text_is_that_of_babeltrace2_in_every_style() {
	need babeltrace2
	"$WORKLOAD" trace --events 20000 --packet-kib 8 --loss
	export TZ=Asia/Kolkata
	local pair
	for pair in clock=local: clock=utc:--clock-gmt clock=date:--clock-date \
		clock=seconds:--clock-seconds clock=cycles:--clock-cycles no_delta:--no-delta; do
		mount_trace trace "${pair%:*}"
		# shellcheck disable=SC2086
		peer ${pair#*:} trace | cmp - mnt/events/all.txt
		unmount
	done
}

test_ctf_2_gives_the_same_text() {
	"$WORKLOAD" one --events 20000
	"$WORKLOAD" two --events 20000 --ctf2
	mount_trace two
	ctffs cat one | cmp - mnt/events/all.txt
	unmount
}

test_each_part_holds_every_event_once() {
	"$WORKLOAD" trace --events 20000 --packet-kib 32
	mount_trace trace no_delta
	sort mnt/events/all.txt >sorted
	same "$(wc -l <sorted)" 20000
	sort mnt/events/by-class/* | cmp - sorted
	sort mnt/streams/*/events.txt | cmp - sorted
	sort mnt/packets/*/events.txt | cmp - sorted
	sort mnt/events/where/{'tid<1004','tid>=1004'}/all.txt | cmp - sorted
	sort mnt/events/by-time/{..+50ms,+50ms..}/all.txt | cmp - sorted
	cmp mnt/streams/channel0_2/raw trace/channel0_2
	cmp mnt/streams/channel0_2/packets/1/raw <(tail -c +32769 trace/channel0_2 | head -c 32768)
	unmount
}

test_the_mount_is_what_cat_and_ls_show() {
	"$WORKLOAD" trace --events 2000 --streams 2 --packet-kib 32 --loss
	mount_trace trace lazy
	local path
	for path in $(cd mnt && find . -type f) events/all.{jsonl,csv,tsv}; do
		same "$(stat -c %s "mnt/$path")" "$(ctffs cat trace "$path" | tee printed | wc -c)"
		cmp "mnt/$path" printed
	done
	for path in $(cd mnt && find . -type d); do
		ctffs ls trace "$path" | sort | cmp - <(ls "mnt/$path")
	done
	for path in packets/00 packets/-1 packets/99999999999999999999 events/by-class/none.txt; do
		is_gone "mnt/$path"
	done
	refused 1 'Read-only' touch mnt/new
	unmount
}

test_many_readers_at_once() {
	"$WORKLOAD" trace --events 100000
	ctffs cat trace events/all.jsonl >whole
	mount_trace trace lazy,threads=4
	local readers=() reader
	for reader in {1..16}; do
		cmp -i "$((reader * 1234567))" mnt/events/all.jsonl whole &
		readers+=($!)
	done
	for reader in "${readers[@]}"; do wait "$reader"; done
	unmount
}

test_a_large_file_reads_the_same_twice() {
	"$WORKLOAD" trace --events 900000
	mount_trace trace
	local wanted
	wanted=$(ctffs cat trace | cksum)
	[ "${wanted#* }" -gt $((128 << 20)) ]
	same "$(cksum <mnt/events/all.txt)" "$wanted"
	same "$(cksum <mnt/events/all.txt)" "$wanted"
	unmount
}

test_more_streams_than_descriptors() {
	"$WORKLOAD" trace --events 30000 --streams 600 --packet-kib 4
	ctffs cat trace >whole
	ulimit -n 64
	mount_trace trace
	cmp mnt/events/all.txt whole
	same "$(wc -l <whole)" 30000
	cut -d ' ' -f 1 whole | sort -c
	unmount
}

test_tables_read_back() {
	need jq sqlite3 python3
	"$WORKLOAD" trace --events 5000
	mount_trace trace
	local file=mnt/events/by-class/syscall_entry_openat
	sed 's/.*filename = "\(.*\)", flags = \([0-9]*\).*/\1 \2/' "$file.txt" >wanted
	[ -s wanted ]
	jq -r '"\(.payload.filename) \(.payload.flags)"' "$file.jsonl" | cmp - wanted
	sqlite3 -separator ' ' :memory: ".import --csv $file.csv t" 'select filename, flags from t' | cmp - wanted
	python3 -c 'import csv, sys
for row in csv.DictReader(open(sys.argv[1], newline=""), delimiter="\t"):
    print(row["filename"], row["flags"])' "$file.tsv" | cmp - wanted
	unmount
}

test_a_wrong_selection_is_einval() {
	"$WORKLOAD" trace --events 100
	mount_trace trace
	same "$(ls mnt/events/where/tod=1)" error.txt
	grep -q '.tid.' mnt/events/where/tod=1/error.txt
	refused 1 'Invalid argument' cat mnt/events/where/tod=1/all.txt
	unmount
}

test_forgotten_selections_are_freed() {
	"$WORKLOAD" trace --events 100
	mount_trace trace
	visit() { seq -f 'mnt/events/where/tid=%.0f/all.txt' "$1" "$2" | xargs cat >/dev/null; }
	resident_kib() { awk '/^RssAnon/ { print $2 }' "/proc/$(server_pid)/status"; }
	visit 1 10000
	# A sanitizer holds on to what is freed, and has its own check for leaks.
	if ! is_sanitized; then
		local before
		before=$(resident_kib)
		visit 10001 100000
		[ "$(resident_kib)" -lt $((before + 4096)) ]
	fi
	grep -q 'tid = 1000 ' mnt/events/where/tid=1000/all.txt
	unmount
}

run_tests "$@"
