#!/bin/bash
# The heap of a real program, which LTTng records here and now.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

# shellcheck source=tests/mount/lttng.sh
. "$SOURCE/tests/mount/lttng.sh"

lttng_contexts+=(ip)
LEAKS=mnt/spans/heap/unfinished

# leaks_by KEYS [COLUMNS]: the count and the bytes of what the program itself leaked.
leaks_by() { cut -f "1-${2-3}" "$LEAKS/where/@bin=leaky/stats/@bytes/by/$1.tsv" | tail -n +2 | xargs; }

test_leaks_of_a_program_with_threads_and_a_child() {
	need lttng lttng-sessiond cc
	cc -g -fno-builtin -pthread -o leaky "$SOURCE/examples/heap/leaky.c"
	start_lttng
	start_session trace
	traced_with 'liblttng-ust-libc-wrapper.so liblttng-ust-fork.so' ./leaky
	end_session
	mount_trace trace
	same "$(leaks_by @func,name 4)" \
		'load_cache calloc 1 1000000 open_session malloc 10 240000 write_report posix_memalign 1 4096'
	same "$(leaks_by @pid | cut -d ' ' -f 2,3,5,6)" '11 1240000 1 4096'
	same "$(tail -n +2 mnt/spans/heap/where/@func=read_request/count-by/name,@lossy.tsv | xargs)" \
		'realloc 0 200'
	same "$(leaks_by @src 1)" "$(grep -n 'calloc(\|= malloc(\|(&page' "$SOURCE/examples/heap/leaky.c" |
		sed 's/:.*//; s/^/leaky.c:/' | xargs)"
	# The workers allocate these, and the main thread frees them.
	same "$(awk 'NR > 1 && $1 != $2 && $2 == $3' \
		mnt/spans/heap/where/@func=serve/columns/@tid,end.@tid,@pid.tsv | wc -l)" 2
	grep -q 'at the peak' mnt/spans/heap/in-use.svg
	unmount
}

run_tests "$@"
