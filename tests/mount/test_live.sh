#!/bin/bash
# These tests read LTTng live sessions from a real relay. Each starts its own daemons, and its relay
# listens on free ports of the loopback interface.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

# shellcheck source=tests/mount/lttng.sh
. "$SOURCE/tests/mount/lttng.sh"

free_ports() {
	python3 -c 'import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(4)]
print(*(each.getsockname()[1] for each in sockets))'
}

succeeds() { "$@" >/dev/null 2>&1; }

start_daemons() {
	need lttng-sessiond lttng-relayd python3
	start_lttng
	# The ports are free only once Python has ended, which a command substitution waits for.
	read -r control_port data_port live_port tunnel_port <<<"$(free_ports)"
	start_relay
}

start_relay() {
	"${as_tracing_user[@]}" lttng-relayd -C "tcp://127.0.0.1:$control_port" -D "tcp://127.0.0.1:$data_port" \
		-L "tcp://127.0.0.1:$live_port" -o "$PWD/stored" &
	relayd=$!
	relay=net://127.0.0.1:$live_port
	url=$relay/host/$(uname -n)/s
	eventually succeeds ctffs ls "$relay"
}

# start_live_session NAME [OPTION OF THE CHANNEL...]
start_live_session() {
	local name=$1
	shift
	lttng -q create "$name" --live=50000 --set-url "net://127.0.0.1:$control_port:$data_port"
	lttng -q enable-channel -s "$name" -u --subbuf-size 16k --num-subbuf 64 "$@" channel
	lttng -q add-context -s "$name" -u -t procname
	lttng -q enable-event -s "$name" -u -c channel lttng_ust_libc:malloc
	lttng -q start "$name"
}

# record NAME [COMMAND]: runs a program of this name, which allocates memory on and off for a moment.
record() {
	cp "$(command -v bash)" "$1"
	[ -p pause ] || mkfifo pause 2>/dev/null || true
	# shellcheck disable=SC2016
	traced "./$1" -c 'for i in {1..8}; do
		for j in {1..20}; do x+=more; done
		read -rt 0.02 <>pause || true
	done
	'"${2-}"
}

record_at_once() {
	local name programs=() program
	for name; do
		record "$name" &
		programs+=($!)
	done
	for program in "${programs[@]}"; do wait "$program"; done
}

# The program then stays, and allocates nothing more, until the process in NAME.pid is killed.
record_and_stay() {
	record "$1" "echo \$\$ >$1.pid; read -rt 60 <>pause" 2>/dev/null &
	eventually test -s "$1.pid"
}

has_event_of() { grep -q "procname = \"$1\"" "$2"; }
has_events() { ctffs cat "$1" metadata.txt summary.txt | grep -q '^events: [1-9]'; }
has_viewer() { grep -qi ":$(printf %04X "$live_port") [0-9A-F:]* 01 " /proc/net/tcp; }

# Events of equal times may come in either order, so the order is checked apart from the lines.
is_what_the_relay_stored() {
	ctffs cat stored -o no_delta,clock=seconds | sort >wanted
	[ -s wanted ] && sort "$1" | cmp -s - wanted && cut -d ' ' -f 1 "$1" | sort -c
}

# The pause is several periods of the live timer, after which the relay has all that was recorded.
has_caught_up() { sleep 0.3 && is_what_the_relay_stored "$1"; }

test_cat_streams_every_event_in_time_order() {
	start_daemons
	start_live_session s
	record_at_once early
	ctffs cat "$url" -o no_delta,clock=seconds >streamed 2>said &
	local reader=$!
	eventually has_event_of early streamed
	lttng -q enable-event -s s -u -c channel lttng_ust_libc:free
	record_at_once one two three
	eventually has_event_of three streamed
	lttng -q destroy s
	wait "$reader"
	is_what_the_relay_stored streamed
	grep -q lttng_ust_libc:free streamed
	same "$(cat said)" ''
	if command -v babeltrace2 >/dev/null; then
		peer --no-delta --clock-seconds stored | sort | cmp - wanted
	fi
}

test_a_mount_follows_processes_with_buffers_of_their_own() {
	start_daemons
	start_live_session s --buffers-pid
	mount_trace "$url" no_delta,clock=seconds
	same "$(cat mnt/events/all.txt)" ''
	tail -s 0.05 -n +1 -f mnt/events/all.txt >followed &
	local follower=$!
	record_and_stay one
	record_and_stay two
	eventually has_caught_up followed
	same "$(cat mnt/problems.txt)" ''
	kill -KILL "$(cat one.pid)" "$(cat two.pid)"
	eventually grep -q 'two-.*warning: the last events of this process may be missing' mnt/problems.txt
	record_and_stay three
	eventually has_event_of three followed
	eventually has_caught_up followed
	kill -KILL "$(cat three.pid)"
	same "$(find mnt/traces -name metadata.txt | wc -l)" 3
	same "$(sed -n '/: error: /p' mnt/problems.txt)" ''
	kill "$follower"
	unmount
}

test_cat_warns_that_an_ended_process_may_lack_events() {
	start_daemons
	start_live_session s --buffers-pid
	record_and_stay one
	ctffs cat "$url" >streamed 2>said &
	local reader=$!
	eventually has_event_of one streamed
	kill -KILL "$(cat one.pid)"
	lttng -q destroy s
	wait "$reader"
	same "$(grep -c 'warning: the relay may not have sent' said)" 1
}

# LTTng refuses `lttng rotate` for a live session, but `lttng clear` also starts a new chunk.
test_rotation_of_files_and_of_chunks() {
	start_daemons
	# With no count of files, lttng-relayd 2.13 divides by zero when a viewer reaches the second.
	start_live_session s --tracefile-size 16k --tracefile-count 1000
	ctffs cat "$url" -o no_delta,clock=seconds >streamed &
	local reader=$! cleared
	eventually has_viewer
	record_at_once one
	eventually has_caught_up streamed
	[ "$(find stored -name 'channel_*_1' | wc -l)" -gt 0 ]
	cleared=$(wc -l <streamed)
	lttng -q clear s
	record_at_once two
	lttng -q destroy s
	wait "$reader"
	tail -n +$((cleared + 1)) streamed >rest
	has_event_of two rest
	is_what_the_relay_stored rest
}

test_what_arrived_stays_when_the_relay_goes_away() {
	start_daemons
	start_live_session s
	start_live_session other
	mount_trace "$url" no_delta,clock=seconds
	ctffs cat "${url%/s}/other" events/by-class/lttng_ust_libc:malloc.csv >table 2>said &
	local reader=$!
	record_at_once one
	eventually has_event_of one mnt/events/all.txt
	eventually grep -q ',one,' table
	cp mnt/events/all.txt before
	kill -KILL "$relayd"
	wait "$relayd" || true
	eventually grep -q 'warning: the connection was lost' mnt/problems.txt
	start_relay
	eventually grep -q 'error: the rest of the session is missing: .*no such session' mnt/problems.txt
	cmp -n "$(stat -c %s before)" before mnt/events/all.txt
	wait "$reader" || echo $? >status
	same "$(cat status)" 1
	grep -q 'the rest of the session is missing' said
	unmount
}

# Passes one connection from $tunnel_port on to the relay, until it is killed.
start_tunnel() {
	rm -f listening
	python3 -c 'import select, socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
open("listening", "w").close()
ends = [server.accept()[0], socket.create_connection(("127.0.0.1", int(sys.argv[2])))]
for end in ends:
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
while data := (end := select.select(ends, [], [])[0][0]).recv(65536):
    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
    ends[end is ends[0]].sendall(data)' "$tunnel_port" "$live_port" &
	tunnel=$!
	eventually test -e listening
}

test_a_mount_connects_again_and_misses_nothing() {
	start_daemons
	start_live_session s --tracefile-size 16k --tracefile-count 1000
	start_tunnel
	mount_trace "${url/:$live_port/:$tunnel_port}" no_delta,clock=seconds
	record_at_once one
	eventually has_event_of one mnt/events/all.txt
	kill "$tunnel"
	wait "$tunnel" || true
	eventually grep -q 'warning: the connection was lost' mnt/problems.txt
	lttng -q enable-event -s s -u -c channel lttng_ust_libc:free
	record_at_once two
	start_tunnel
	record_at_once three
	eventually has_event_of three mnt/events/all.txt
	eventually has_caught_up mnt/events/all.txt
	grep -q lttng_ust_libc:free mnt/events/all.txt
	same "$(cut -d ' ' -f 2-6 mnt/problems.txt | tr -d ,)" \
		$'warning: the connection was lost\nwarning: the connection was made'
	same "$(find mnt/streams -name '*~*')" ''
	unmount
}

test_convert_prints_what_babeltrace2_does() {
	need babeltrace2
	start_daemons
	start_live_session s
	diff <(peer -i lttng-live "$relay" | sort) <(ctffs convert -i lttng-live "$relay")
	ctffs convert -i lttng-live --clock-seconds "$url" >converted &
	local reader=$!
	eventually has_viewer
	record_at_once one
	eventually has_event_of one converted
	lttng -q destroy s
	wait "$reader"
	peer --clock-seconds stored/*/s-* | cmp - converted
}

test_listing_and_refusals() {
	start_daemons
	same "$(ctffs ls "$relay")" ''
	start_live_session s
	start_live_session 'a b'
	same "$(ctffs ls "$relay")" "${url%/s}/a b"$'\n'"$url"
	record_at_once one
	eventually has_events "$url"
	refused 1 "no such session; .ctffs ls $relay" ctffs cat "${url}x"
	refused 1 'not of the form HOST' ctffs ls net://127.0.0.1:port
	refused 1 'names no session' ctffs "$relay" mnt
	refused 1 'net://HOST\[:PORT\]/host/NAME/SESSION' ctffs cat "$relay/s"
	mount_trace "$url"
	refused 1 'another viewer' ctffs cat "$url"
	unmount
	kill "$relayd"
	wait "$relayd" || true
	refused 1 'cannot be reached.*refused' ctffs ls "$relay"
}

run_tests "$@"
