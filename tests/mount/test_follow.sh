#!/bin/bash
# These tests mount traces that are still being written.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"
# shellcheck source=tests/mount/lttng.sh
. "$SOURCE/tests/mount/lttng.sh"

has_lines() { [ "$(wc -l <"$1")" -ge "$2" ]; }
follow() { tail -s 0.05 -n +1 -f "$1" >"$2" & }

# Appends the files of one directory to those of another, a random piece at a time.
feed() {
	local from=$1 to=$2 files file size
	mapfile -t files < <(ls "$from")
	while [ "${#files[@]}" -gt 0 ]; do
		local pick=$((RANDOM % ${#files[@]}))
		file=${files[pick]}
		touch "$to/$file"
		size=$(stat -c %s "$to/$file")
		dd if="$from/$file" iflag=skip_bytes,count_bytes skip="$size" status=none \
			count=$((RANDOM % ($(stat -c %s "$from/$file") / 6) + 1)) >>"$to/$file"
		if cmp -s "$from/$file" "$to/$file"; then files=("${files[@]:0:pick}" "${files[@]:pick+1}"); fi
		sleep 0.05
		cat mnt/events/all.txt >now
		cmp -n "$(stat -c %s before)" before now
		mv now before
	done
}

feeds_whole() {
	"$WORKLOAD" whole --events 3000 --streams 3 "$@"
	mkdir live
	touch before
	mount_trace live follow,no_delta
	follow mnt/events/all.txt all
	local follower=$!
	mkdir -p live/kernel
	feed whole live/kernel
	eventually has_lines all 3000
	cmp all mnt/events/all.txt
	ctffs cat whole -o no_delta | sort | cmp - <(sort all)
	ctffs cat whole streams/channel0_1/events.txt -o no_delta | cmp - mnt/streams/kernel/channel0_1/events.txt
	same "$(sed -n '/: error: /p' mnt/problems.txt)" ''
	kill "$follower"
	unmount
}

test_pieces_cut_at_random_bytes() {
	RANDOM=1
	feeds_whole --packet-kib 4
}

test_pieces_of_ctf_2() {
	RANDOM=2
	feeds_whole --packet-kib 4 --ctf2
}

test_every_kind_of_file_grows() {
	"$WORKLOAD" whole --events 4000 --streams 1 --packet-kib 4
	mkdir live
	cp whole/metadata live/
	head -c 10000 whole/channel0_0 >live/channel0_0
	mount_trace live follow
	local paths=(events/all.txt events/by-class/sched_switch.csv streams/channel0_0/events.jsonl
		events/where/tid=1001/by-time/+1ms../all.txt packets.tsv) tails=() i
	for i in "${!paths[@]}"; do
		follow "mnt/${paths[i]}" "$i"
		tails+=($!)
	done
	same "$(echo mnt/packets/*)" 'mnt/packets/0 mnt/packets/1'
	grep -q '^packets: 2$' mnt/summary.txt
	tail -c +10001 whole/channel0_0 >>live/channel0_0
	for i in "${!paths[@]}"; do
		ctffs cat whole "${paths[i]}" >wanted
		eventually cmp -s wanted "$i"
	done
	grep -q '^events: 4000$' mnt/summary.txt
	cmp mnt/streams/channel0_0/raw whole/channel0_0
	kill "${tails[@]}"
	unmount
}

test_a_file_with_a_footer_is_made_anew() {
	"$WORKLOAD" whole --events 2000 --streams 1 --packet-kib 4
	mkdir live
	cp whole/metadata live/
	head -c 8192 whole/channel0_0 >live/channel0_0
	mount_trace live follow
	ctffs cat live events/all.parquet >before
	exec 3<mnt/events/all.parquet
	tail -c +8193 whole/channel0_0 >>live/channel0_0
	eventually grep -q '^events: 2000$' mnt/summary.txt
	[ "$(wc -c <mnt/events/all.parquet)" -gt "$(wc -c <before)" ]
	cmp before - <&3
	exec 3<&-
	unmount
}

test_rotated_files() {
	"$WORKLOAD" whole --events 2000 --streams 1 --packet-kib 4
	mkdir live parts
	split -b 16384 whole/channel0_0 parts/
	cp whole/metadata live/
	mount_trace live follow
	follow mnt/events/all.txt all
	cp parts/a[a-b] live/
	eventually has_lines all 500
	cp parts/a[c-z] live/
	ctffs cat whole >wanted
	eventually cmp -s wanted all
	kill $!
	unmount
}

# Writes chunk N of the streams in `whole` to live/kernel, one packet for each stream.
write_chunk() {
	mkdir -p live/kernel/index
	cp whole/metadata live/kernel/
	python3 -c 'import glob, sys
for path in glob.glob("whole/channel*"):
    with open(path, "rb") as whole, open(path.replace("whole", "live/kernel"), "wb") as chunk:
        whole.seek(4096 * int(sys.argv[1]))
        chunk.write(whole.read(4096))
    open(path.replace("whole", "live/kernel/index") + ".idx", "w").close()' "$1"
}

archive_chunk() {
	mkdir -p "live/archives/$1"
	mv live/kernel "live/archives/$1/"
}

has_packets() { grep -q "^packets: $1$" mnt/summary.txt; }
has_no_deleted_file() { ! find "/proc/$(server_pid)/fd" -lname '*/live/*(deleted)' | grep -q .; }

# There are more files than descriptors, so the server has to open them again.
test_files_that_moved_are_found_before_any_refresh() {
	need python3
	"$WORKLOAD" whole --events 20000 --streams 64 --packet-kib 4
	write_chunk 0
	ctffs cat live >wanted
	ulimit -n 64
	mount_trace live
	mkdir live/.hidden
	mv live/kernel live/.hidden/
	write_chunk 1
	cmp wanted mnt/events/all.txt
	unmount
}

test_many_rotations_with_few_descriptors() {
	need python3
	"$WORKLOAD" whole --events 50000 --streams 32 --packet-kib 4
	mkdir live
	ulimit -n 128
	mount_trace live follow,no_delta
	while [ ! -e stop ]; do cat mnt/events/all.jsonl >/dev/null || touch failed; done &
	local reader=$! chunk
	for chunk in {0..9}; do
		write_chunk "$chunk"
		sleep "0.$((chunk % 3))"
		archive_chunk "$chunk"
	done
	eventually has_packets 320
	touch stop
	wait "$reader"
	is_gone failed
	ctffs cat live -o no_delta | sort | cmp - <(sort mnt/events/all.txt)
	same "$(sed -n '/: error: /p' mnt/problems.txt)" ''
	unmount
}

test_deleted_chunks_are_closed_and_the_feed_goes_on() {
	need python3
	"$WORKLOAD" whole --events 3000 --streams 4 --packet-kib 4
	mkdir live
	mount_trace live follow,no_delta
	follow mnt/events/all.txt all
	local follower=$! chunk
	for chunk in 0 1; do
		write_chunk "$chunk"
		ctffs cat live -o no_delta >>wanted
		eventually has_lines all "$(wc -l <wanted)"
		archive_chunk "$chunk"
		rm -r live/archives
		eventually has_no_deleted_file
	done
	cmp <(sort wanted) <(sort all)
	same "$(sed -n '/: error: /p' mnt/problems.txt)" ''
	kill "$follower"
	unmount
}

test_a_real_session_that_rotates() {
	need lttng-sessiond
	start_lttng
	start_session live --subbuf-size 16k --switch-timer 20000
	mount_trace live follow,no_delta
	for _ in {1..8}; do
		traced ls -R "$SOURCE/doc" >/dev/null
		lttng -q rotate "$session"
	done
	end_session
	ctffs cat live -o no_delta | sort >wanted
	eventually has_lines mnt/events/all.txt "$(wc -l <wanted)"
	sort mnt/events/all.txt | cmp - wanted
	same "$(sed -n '/: error: /p' mnt/problems.txt)" ''
	unmount
}

test_a_capture_with_no_packets() {
	echo '/* CTF 1.8 */ trace { major = 1; minor = 8; byte_order = le; };
		event { name = e; fields := struct { string s; }; };' >kept.tsdl
	printf 'one\0tw' >capture
	mount_trace capture follow,metadata=kept.tsdl
	same "$(cat mnt/events/all.txt)" 'e: { s = "one" }'
	printf 'o\0three\0' >>capture
	eventually has_lines mnt/events/all.txt 3
	same "$(cut -d '"' -f 2 mnt/events/all.txt | xargs)" 'one two three'
	cmp mnt/events/all.txt mnt/packets/0/events.txt
	same "$(cat mnt/problems.txt)" ''
	unmount
}

# Each reader ends only when it is told to, so a refresh that they starve never comes.
test_busy_readers_do_not_hold_up_new_packets() {
	need python3
	"$WORKLOAD" whole --events 60000 --streams 1 --packet-kib 64
	mkdir live
	cp whole/metadata live/
	head -c -65536 whole/channel0_0 >live/channel0_0
	mount_trace live follow
	python3 -c 'import os, random, threading
file = os.open("mnt/events/all.jsonl", os.O_RDONLY)
size = os.fstat(file).st_size
def read():
    while not os.path.exists("stop"):
        assert os.pread(file, 4096, random.randrange(size))
        open("busy", "w").close()
for _ in range(12):
    threading.Thread(target=read).start()' &
	local readers=$!
	eventually test -e busy
	tail -c 65536 whole/channel0_0 >>live/channel0_0
	eventually grep -q '^events: 60000$' mnt/summary.txt
	touch stop
	wait "$readers"
	ctffs cat whole events/all.jsonl | cmp - mnt/events/all.jsonl
	unmount
}

test_an_idle_mount_reads_nothing() {
	"$WORKLOAD" trace --events 1000
	mount_trace trace follow
	local before
	before=$(bytes_read)
	sleep 2
	[ "$(bytes_read)" -lt $((before + 1000)) ]
	unmount
}

run_tests "$@"
