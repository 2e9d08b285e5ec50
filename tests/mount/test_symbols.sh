#!/bin/bash
# Symbols and spans of a real program, which LTTng-UST records here and now.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

# shellcheck source=tests/mount/lttng.sh
. "$SOURCE/tests/mount/lttng.sh"

lttng_events='demo:*,lttng_ust_tracef:*,lttng_ust_cyg_profile:*,lttng_ust_statedump:*,lttng_ust_lib:*,lttng_ust_dl:*'
lttng_contexts=(vpid vtid procname ip)
OWN_EVENTS='events/where/!name=*_statedump:*,!name=*_lib:*,!name=*_dl:*,!name=*:func_exit'
INSTRUMENT=(-finstrument-functions '-finstrument-functions-exclude-file-list=/usr/include,tracepoints.h')

# build_library SHAPE [FLAG...] writes bin/SHAPE.so.
build_library() {
	c++ -g -shared -fPIC "${INSTRUMENT[@]}" -DSHAPE="$1" "${@:2}" -o "bin/$1.so" \
		"$SOURCE/tests/mount/program/plugin.cc" -llttng-ust
}

# build [FLAG...]: the flags are for the program, and the first is for the libraries too.
build() {
	need cc c++ addr2line lttng-sessiond
	mkdir -p bin
	cc -g "${INSTRUMENT[@]}" -I "$SOURCE" "$@" -o bin/demo "$SOURCE/tests/mount/program/main.c" \
		-llttng-ust -ldl -pthread
	build_library Circle "$1"
	build_library Square "$1"
}

record() {
	start_lttng
	start_session trace "$@"
	traced_with 'liblttng-ust-cyg-profile.so liblttng-ust-dl.so' bin/demo "$PWD"/bin/{Circle,Square}.so
	end_session
}

# Prints the distinct places of the program's own events. The arguments are options of ctffs.
places() { ctffs cat trace "$OWN_EVENTS/columns/name,@bin,@func,@src.tsv" "$@" | sed 1d | sort -u; }

# Prints what addr2line says of the same events, from the binaries in a directory. It is told the
# byte before a return address, and its frame for the wrapper of a tracepoint is left out.
places_by_addr2line() {
	local name ip base path is_pic binary=demo address
	local -A bases

	ctffs cat trace events/columns/name,ip,baddr,path,is_pic.tsv | tr '\t' , >addresses
	while IFS=, read -r name ip base path is_pic; do
		if [[ $path = "$PWD"/bin/* ]]; then bases[${path##*/}]=$((${is_pic:-1} ? base : 0)); fi
	done <addresses
	# Circle.so runs until its unload, and Square.so after that.
	local library=Circle.so
	while IFS=, read -r name ip base path is_pic; do
		case $name in
		lttng_ust_lib:unload) library=Square.so; continue ;;
		*:func_entry) address=$((ip)) ;;
		demo:* | *tracef*) address=$((ip - 1)) ;;
		*) continue ;;
		esac
		binary=$library
		if ((address < bases[$library])); then binary=demo; fi
		printf '%s %s %x\n' "$name" "$binary" $((address - bases[$binary]))
	done <addresses | sort -u | while read -r name binary address; do
		printf '%s\t%s\t' "$name" "$binary"
		addr2line -Cfis -e "$1/$binary" "$address" | sed 's/ (discriminator.*//' | paste - - |
			grep -v -m 1 '^lttng_ust_tracepoint_cb_'
	done | sort -u
}

# The arguments are flags of both programs.
same_as_babeltrace2() { diff <(ctffs convert --debug-info "$@" trace 2>/dev/null) <(peer --debug-info "$@" trace); }

# Moves the debugging information and the symbols of each binary to debug/NAME.debug.
split_debug_files() {
	cp -r bin whole
	mkdir debug
	for name in demo Circle.so Square.so; do
		objcopy --only-keep-debug "bin/$name" "debug/$name.debug"
		objcopy --strip-all --add-gnu-debuglink "debug/$name.debug" "bin/$name"
	done
}

build_id() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

test_symbols_equal_addr2line() {
	need babeltrace2
	build -O0 -pie -fPIE
	record
	mount_trace trace
	diff <(sed 1d "mnt/$OWN_EVENTS/columns/name,@bin,@func,@src.tsv" | sort -u) <(places_by_addr2line bin)
	places >found
	grep -F "demo:work_begin	demo	begin_work	main.c:" found
	grep -F "Circle.so	shapes::Circle::area(double) const	plugin.cc:12" found
	grep -F "Square.so	int shapes::twice<int>(int)	plugin.cc:19" found
	grep -F "Square.so	plugin_start()	plugin.cc:" found
	places -o full_paths | grep -F "$PWD/bin/demo	main	$SOURCE/tests/mount/program/main.c:"
	same "$(grep -c . 'mnt/events/where/@func=run_client,name=demo:request/all.txt')" 5
	same "$(cat mnt/problems.txt)" ''
	unmount
}

test_optimized_code_at_a_fixed_address() {
	build -O2 -no-pie -fno-PIE
	record --buffers-pid
	# For an inlined static C++ function, addr2line gives the name of the caller.
	diff <(places | grep -v 'plugin.cc:19$') <(places_by_addr2line bin | grep -v 'plugin.cc:19$')
	places | grep -F 'Circle.so	twice<int>	plugin.cc:19'
}

test_spans_are_what_the_program_did() {
	build -O0
	record
	mount_trace trace
	# Computing fibonacci(N) for N from 1 to 5 takes 1 + 3 + 5 + 9 + 15 calls.
	diff <(sed 1d mnt/spans/function/names.tsv | cut -f 1,2 | sort) - <<-EOT
		begin_work	5
		fibonacci	33
		handle_request	5
		int shapes::twice<int>(int)	2
		main	1
		plugin_run	2
		plugin_start()	2
		receive_number	9
		run_client	1
		run_library	2
		send_number	9
		serve	1
		shapes::Circle::area(double) const	1
		shapes::Square::area(double) const	1
	EOT
	grep -q '^demo;main;run_library;plugin_run;shapes::Square::area(double) const [0-9]' mnt/spans/function/folded.txt
	# The deepest call is fibonacci(1), under serve, handle_request and four calls of itself.
	same "$(sed 1d mnt/spans/function/columns/@depth.tsv | sort -n | tail -n 1)" 6
	same "$(sed 1d mnt/spans/function/count-by/@tid.tsv | wc -l)" 2

	# Work on request N takes at least N ms, and its reply waits for all the work before it too.
	local id duration work='mnt/spans/paired/where/name=demo:*'
	local requests=mnt/spans/between/demo:request..demo:reply,id
	same "$(sed 1d "$work/columns/name,id.tsv" | xargs)" "$(echo 'demo:work '{1..5})"
	while read -r id duration; do
		((duration >= id * 1000000))
	done < <(sed 1d "$work/columns/id,@duration.tsv"; sed 1d "$requests/columns/id,@duration.tsv")
	same "$(sed 1d "$requests/columns/id.tsv" | xargs)" '1 2 3 5'
	same "$(grep -c 'id = ' "$requests/unfinished.txt")" 1
	grep -q 'id = 4' "$requests/unfinished.txt"
	unmount
}

test_debug_info_equals_babeltrace2s() {
	need babeltrace2
	for level in -O2 -O0; do
		build "$level"
		rm -rf trace
		start_lttng
		start_session trace
		# babeltrace2 would give a second library at the same address the names of the first.
		traced_with 'liblttng-ust-cyg-profile.so liblttng-ust-dl.so' bin/demo "$PWD/bin/Circle.so"
		end_session
		same_as_babeltrace2
	done
	ctffs convert --debug-info trace | grep -q 'demo:reply.*bin = "demo+0x[0-9a-f]*", func = "[a-z_]*+0x'
	same_as_babeltrace2 --debug-info-full-path
	mkdir -p "root$PWD"
	mv bin "root$PWD"
	same_as_babeltrace2
	same_as_babeltrace2 --debug-info-target-prefix=root --debug-info-full-path
	strip --strip-debug "root$PWD"/bin/*
	same_as_babeltrace2 --debug-info-target-prefix=root
}

test_separate_debug_files() {
	need babeltrace2
	build -O0
	split_debug_files
	record
	places_by_addr2line whole >wanted
	places | grep -q '^demo:reply	demo		$'
	diff <(places -o debug_dir=debug) wanted

	# A debug link is sought beside the binary.
	cp -r debug bin/.debug
	diff <(places) wanted
	diff <(ctffs convert --debug-info trace | grep demo:) <(peer --debug-info trace | grep demo:)

	# With a debug file under its build ID, the binary itself is not needed.
	for file in whole/*; do
		id=$(build_id "$file")
		install -D "debug/${file##*/}.debug" "ids/.build-id/${id:0:2}/${id:2}.debug"
	done
	rm -r bin/.debug
	diff <(ctffs convert --debug-info --debug-info-dir=ids trace | grep demo:) \
		<(peer --debug-info --debug-info-dir=ids trace | grep demo:)
	mkdir -p "root$PWD" root/usr/lib
	mv bin "root$PWD"
	diff <(places -o debug_dir=ids) wanted
	mv ids root/usr/lib/debug
	diff <(places -o sysroot=root) wanted
}

test_a_debug_link_is_checked_by_its_crc() {
	build -O0 -Wl,--build-id=none
	split_debug_files
	record
	cp debug/* bin
	diff <(places) <(places_by_addr2line whole)
	echo >>bin/demo.debug
	places | grep -q '^demo:reply	demo		$'
}

test_split_dwarf() {
	build -O0 -gsplit-dwarf
	record
	places | grep -q '^demo:work_begin	demo	begin_work	main.c:44$'
}

test_a_binary_with_another_build_id_is_not_used() {
	build -O0
	record
	local traced_id names=mnt/spans/function/names.tsv
	traced_id=$(build_id bin/Circle.so)
	mount_trace trace
	grep -q Circle::area "$names"
	unmount

	# The cache of the first mount is still there.
	build_library Circle -O0 -Darea=volume
	mount_trace trace
	same "$(grep -c 'Circle::' "$names")" 0
	grep -q Square::area "$names"
	grep -q '^0x' "$names"
	same "$(grep -c . mnt/problems.txt)" 1
	grep "warning: .*bin/Circle.so has build ID $(build_id bin/Circle.so).* $traced_id" mnt/problems.txt
	unmount
}

test_no_server_is_asked_unless_the_user_says_so() {
	need python3
	build -O0
	split_debug_files
	record
	for file in whole/*; do
		install -D "debug/${file##*/}.debug" "served/buildid/$(build_id "$file")/debuginfo"
	done
	python3 -u -m http.server --bind 127.0.0.1 --directory served 0 >banner 2>requests &
	eventually grep -q 'port [0-9]' banner
	DEBUGINFOD_URLS=http://127.0.0.1:$(sed -n 's/.*port \([0-9]*\).*/\1/p' banner)
	export DEBUGINFOD_URLS DEBUGINFOD_CACHE_PATH=$PWD/fetched no_proxy=127.0.0.1
	places | grep -q '^demo:reply	demo		$'
	same "$(cat requests)" ''
	places -o debuginfod >found
	grep -q "GET /buildid/$(build_id bin/demo)/debuginfo" requests
	unset DEBUGINFOD_URLS
	diff found <(places_by_addr2line whole)
	refused 1 DEBUGINFOD_URLS ctffs cat trace README -o debuginfod
}

test_symbols_of_a_followed_trace() {
	build -O0
	start_lttng
	mkdir trace
	mount_trace trace follow
	start_session trace
	local file="mnt/events/where/name=demo:reply/columns/@func.tsv" round
	for round in 1 2; do
		traced_with '' bin/demo
		lttng -q rotate "$session"
		eventually sh -c "[ \"\$(grep -c run_client '$file' 2>/dev/null)\" = $((4 * round)) ]"
	done
	end_session
	unmount
}

# Neither ctffs nor addr2line may reach a server that the user's environment names.
unset DEBUGINFOD_URLS
run_tests "$@"
