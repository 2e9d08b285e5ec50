#!/bin/bash
# These tests check that everyday tools see ordinary files in a mount.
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

# A mount learns where the events of each class lie, while a new `ctffs cat` goes through them all.
test_every_class_reads_the_same_after_the_others() {
	local packet_kib path suffix
	for packet_kib in 4 1024; do
		"$WORKLOAD" "trace$packet_kib" --events 60000 --packet-kib "$packet_kib"
		mount_trace "trace$packet_kib"
		for path in $(ctffs ls "trace$packet_kib" events/by-class); do
			for suffix in txt jsonl csv; do
				path=${path%.*}.$suffix
				ctffs cat "trace$packet_kib" "events/by-class/$path" | cmp - "mnt/events/by-class/$path"
			done
		done
		unmount
	done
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

has_threads() { [ "$(find "/proc/$(server_pid)/task" -mindepth 1 -maxdepth 1 | wc -l)" -ge "$1" ]; }

test_forty_readers_are_served_at_once() {
	need python3
	"$WORKLOAD" trace --events 100000
	mount_trace trace follow,threads=1
	python3 -c 'import os, random, threading
file = os.open("mnt/events/all.jsonl", os.O_RDONLY)
size = os.fstat(file).st_size
def read():
    while not os.path.exists("stop"):
        os.pread(file, 1, random.randrange(size))
for _ in range(48):
    threading.Thread(target=read).start()' &
	local program=$!
	eventually has_threads 40
	touch stop
	wait "$program"
	unmount
}

test_memory_does_not_grow_with_the_packets_that_are_visited() {
	mkdir trace
	echo '/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
		stream { packet.context := struct { integer { size = 8; } packet_size; }; };
		event { name = e; fields := struct { string s; }; };' >trace/metadata
	printf '\030x\0%.0s' {1..40000} >trace/stream
	mount_trace trace
	visit() { seq -f 'mnt/packets/%.0f/raw' "$1" "$2" | xargs stat -c %s | uniq; }
	resident_kib() { awk '/^RssAnon/ { print $2 }' "/proc/$(server_pid)/status"; }
	same "$(visit 0 5999)" 3
	if ! is_sanitized; then
		local before
		before=$(resident_kib)
		same "$(visit 6000 39999)" 3
		[ "$(resident_kib)" -lt $((before + 4096)) ]
	fi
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

test_backward_readers_beside_a_forward_one_and_a_signal() {
	"$WORKLOAD" trace --events 200000
	ctffs cat trace >text
	mount_trace trace
	for reader in 1 2 3; do timeout 100 tac mnt/events/all.txt >"backwards$reader" & done
	timeout 100 cmp text mnt/events/all.txt
	wait %2 %3 %4
	for reader in 1 2 3; do tac text | cmp - "backwards$reader"; done

	timeout 100 tac mnt/events/all.jsonl >begun &
	timeout 100 cat mnt/events/all.jsonl >/dev/null &
	eventually test -s begun
	kill "$(server_pid)"
	wait "$server"
}

mib_in_page_cache() { echo $(($(fincore --noheadings --bytes --output RES "$1") >> 20)); }
is_mostly_dropped() { [ "$(mib_in_page_cache "$1")" -lt 2 ]; }

test_page_cache_keeps_a_second_pass_once_the_first_16_mib_are_read() {
	need fincore
	"$WORKLOAD" trace --events 45000
	mount_trace trace
	local first=mnt/events/all.jsonl second=mnt/events/by-time/+0s../all.jsonl mib sum
	mib=$(($(stat -c %s "$first") >> 20))
	((mib > 8 && mib < 16))
	sum=$(cksum <"$first")
	same "$(mib_in_page_cache "$first")" "$mib"
	same "$(cksum <"$second")" "$sum"
	eventually is_mostly_dropped "$second"
	same "$(cksum <"$second")" "$sum"
	same "$(mib_in_page_cache "$second")" "$mib"
	unmount
}

run_tests "$@"
