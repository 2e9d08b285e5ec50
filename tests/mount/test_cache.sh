#!/bin/bash
# Whatever happens to the cache costs time only, never a wrong byte.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

set_up() {
	"$WORKLOAD" trace --events "${1-50000}" --packet-kib 64 --loss
	mount_trace trace
	unmount
	index=$(echo cache/ctffs/*-index.*)
	[ -s "$index" ]
}

reads_right() {
	local path
	mount_trace trace "${1-}"
	for path in events/all.txt events/by-class/oom_kill.txt events/where/tid=1001/all.tsv problems.txt packets.tsv; do
		ctffs cat trace "$path" -o "${1-},nocache" 2>/dev/null | cmp - "mnt/$path"
	done
	unmount
}

test_it_is_private_small_and_spares_the_scan() {
	set_up 400000
	same "$(stat -c %a cache/ctffs "$index" | xargs)" '700 600'
	local trace_bytes
	trace_bytes=$(cat trace/* | wc -c)
	[ "$(stat -c %s "$index")" -lt $((trace_bytes / 100)) ]
	reads_right
	mount_trace trace
	tail mnt/events/all.txt >/dev/null
	stat mnt/events/where/tid=1001/all.tsv mnt/events/by-time/+1ms../all.txt
	[ "$(bytes_read)" -lt $((trace_bytes / 4)) ]
	unmount
	reads_right
}

# The cache allows a trace 1% and 1 MB, so a large trace is cached only if the share is small.
test_the_index_of_tiny_events_is_a_small_share_too() {
	need python3
	mkdir trace
	python3 -c 'import random
random.seed(1)
with open("trace/metadata", "w") as out:
    out.write("""/* CTF 1.8 */ typealias integer { size = 16; } := u16;
        trace { major = 1; minor = 8; byte_order = le; };
        stream { event.header := struct { u16 id; u16 timestamp; }; };""")
    for n in range(30):
        out.write(f"event {{ name = e{n}; id = {n}; }};")
for stream in range(8):
    with open(f"trace/stream{stream}", "wb") as out:
        out.write(b"".join(bytes([random.randrange(30), 0, 1, n % 256]) for n in range(125000)))'
	mount_trace trace
	same "$(wc -l <mnt/events/all.txt)" 1000000
	[ "$(stat -c %s cache/ctffs/*-index.*)" -lt $((4000000 / 200)) ]
}

test_nocache_and_another_directory() {
	"$WORKLOAD" trace --events 1000
	reads_right nocache
	is_gone cache
	reads_right cache=elsewhere
	ls elsewhere/*-index.*
	reads_right cache=trace/inside
	is_gone trace/inside
}

test_a_changed_trace() {
	set_up
	# The first event's thread gets a longer number, and the file keeps its size and time.
	touch -r trace/channel0_0 stamp
	printf '\177' | dd of=trace/channel0_0 bs=1 seek=75 conv=notrunc status=none
	touch -r stamp trace/channel0_0
	reads_right
	rm trace/channel0_3
	reads_right
	sed -i 's/"demo"/"another-host"/' trace/metadata
	reads_right
}

test_other_options_and_time_zones() {
	set_up
	reads_right no_delta
	reads_right clock=seconds
	reads_right clock=cycles
	TZ=Asia/Tokyo reads_right clock=date
}

test_a_cut_or_corrupt_entry_is_rebuilt() {
	set_up
	cp "$index" sound
	local size place
	size=$(stat -c %s sound)
	for place in 0 8 20 60 $((size / 2)) $((size - 1)); do
		head -c "$place" sound >"$index"
		reads_right
		cmp "$index" sound
		printf '\125\252' | dd of="$index" bs=1 seek="$place" conv=notrunc status=none
		reads_right
		cmp "$index" sound
	done
}

test_an_unwritable_cache() {
	"$WORKLOAD" trace --events 20000
	touch cache
	reads_right
	reads_right cache=/proc/nowhere
}

test_a_full_disk() {
	"$WORKLOAD" trace --events 400000
	(
		ulimit -f 1
		reads_right
	) | cat
	same "$(find cache -type f -name '*index*' -o -name 'draft*')" ''
	reads_right
}

test_a_kill_in_mid_write() {
	need cc
	"$WORKLOAD" trace --events 20000
	echo 'int kill(int, int), getpid(void); int rename(const char *a, const char *b) { return kill(getpid(), 9); }' |
		cc -shared -fPIC -x c -o kill.so -
	ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$PWD/kill.so refused 1 Killed ctffs trace mnt
	truncate -s 100 cache/ctffs/draft-*
	is_gone mnt
	reads_right
	ls cache/ctffs/*-index.*
}

test_two_mounts_at_once() {
	"$WORKLOAD" trace --events 50000
	local side mounters=()
	for side in one two; do
		ctffs trace "$side" &
		mounters+=($!)
	done
	for side in "${mounters[@]}"; do wait "$side"; done
	for side in one two; do
		ctffs cat trace -o nocache | timeout 60 cmp - "$side/events/all.txt"
		fusermount3 -u "$side"
	done
	reads_right
}

run_tests "$@"
