# shellcheck shell=bash
# Sourced by each test script, which defines test_* functions and ends with run_tests.
# Each runs under `set -e` in a directory of its own, and is reported in TAP.

CTFFS=$(realpath "${CTFFS:-ctffs}")
WORKLOAD=$(realpath "${WORKLOAD:-tests/bench/workload}")
SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
export CTFFS WORKLOAD SOURCE TZ=UTC LC_ALL=C
# A server that hangs is ended after this, which frees whoever waits on it.
SERVER_SECONDS=300
SKIPPED=77

ctffs() { timeout "$SERVER_SECONDS" "$CTFFS" "$@"; }
peer() { babeltrace2 --color=never "$@" 2>/dev/null; }
is_sanitized() { grep -qa '__[at]san_init' "$CTFFS"; }

skip() {
	echo "$*"
	exit "$SKIPPED"
}

need() {
	for program; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
}

same() {
	[ "$1" = "$2" ] && return
	echo "got \`$1\`, wanted \`$2\`"
	return 1
}

# refused STATUS PATTERN COMMAND...: it exits so, with one line that matches.
refused() {
	local wanted=$1 pattern=$2 status=0
	shift 2
	"$@" >/dev/null 2>refusal || status=$?
	cat refusal
	same "$status" "$wanted"
	same "$(wc -l <refusal)" 1
	grep -q -- "$pattern" refusal
}

eventually() {
	local deadline=$((SECONDS + 60))
	until "$@"; do
		[ "$SECONDS" -lt "$deadline" ] || { echo "never came true: $*"; return 1; }
		sleep 0.02
	done
}

is_mounted() { grep -qF " $PWD/$1 fuse" /proc/mounts; }
is_gone() { [ ! -e "$1" ]; }
has_mounted_or_ended() { is_mounted mnt || is_gone "/proc/$server"; }

# Mounts on mnt. The server stays in front, so that a sanitizer's verdict is its exit status.
mount_trace() {
	timeout "$SERVER_SECONDS" "$CTFFS" -f "$1" mnt -o "${2-}" &
	server=$!
	eventually has_mounted_or_ended
	is_mounted mnt
}

server_pid() { pgrep -P "$server"; }
bytes_read() { awk '/^rchar/ { print $2 }' "/proc/$(server_pid)/io"; }

unmount() {
	fusermount3 -uz mnt
	wait "$server"
}

clean_up() {
	local point
	grep -o " $PWD/[^ ]*" /proc/mounts | while read -r point; do
		fusermount3 -uz "$(printf %b "${point//\\/\\0}")"
	done
	jobs -p | xargs -r kill 2>/dev/null
	wait
}

run_one() {
	set -eE
	trap 'echo "failed on line $LINENO: $BASH_COMMAND" >&2' ERR
	trap 'set +eE; trap - ERR; clean_up' EXIT
	export XDG_CACHE_HOME=$PWD/cache
	[ -w /dev/fuse ] || skip "FUSE is not available"
	need fusermount3
	"$1"
}

run_tests() {
	local tests name scratch status number=0
	mapfile -t tests < <(compgen -A function "test_${1-}")
	echo "1..${#tests[@]}"
	for name in "${tests[@]}"; do
		scratch=$(realpath "$(mktemp -d)")
		(cd "$scratch" || exit; run_one "$name") >"$scratch.log" 2>&1 </dev/null
		status=$?
		number=$((number + 1))
		case $status in
		0) echo "ok $number ${name#test_}" ;;
		"$SKIPPED") echo "ok $number ${name#test_} # SKIP $(tail -n 1 "$scratch.log")" ;;
		*)
			echo "not ok $number ${name#test_}"
			tail -n 60 "$scratch.log" | sed 's/^/# /'
			;;
		esac
		rm -rf --one-file-system "$scratch" "$scratch.log"
	done
}
