# shellcheck shell=bash
# Records traces with LTTng-UST, for the tests and the benchmark.

# Root has one session daemon for the whole machine, while any other user has one for each
# LTTNG_HOME. In a user namespace, root looks like another user and so gets a daemon of its own.
as_tracing_user=(unshare --user --map-user=1000 --map-group=1000)
if [ "$(id -u)" != 0 ] || ! "${as_tracing_user[@]}" true 2>/dev/null; then as_tracing_user=(); fi

lttng() { "${as_tracing_user[@]}" env lttng --no-sessiond "$@"; }

# Starts a session daemon as a job of this shell, unless this directory has one already.
start_lttng() {
	export LTTNG_HOME=$PWD
	lttng list >/dev/null 2>&1 && return
	"${as_tracing_user[@]}" lttng-sessiond --no-kernel --quiet &
	until lttng list >/dev/null 2>&1; do
		kill -0 $! || return
		sleep 0.05
	done
}

# start_session DIRECTORY [OPTION OF THE CHANNEL...]
# It records the events in $lttng_events with the contexts in $lttng_contexts.
lttng_events='lttng_ust_libc:*,lttng_ust_statedump:*'
lttng_contexts=(vpid vtid procname)
start_session() {
	session=ctffs-$BASHPID
	lttng -q create "$session" --output "$PWD/$1"
	shift
	lttng -q enable-channel -s "$session" -u --blocking-timeout=inf "$@" channel
	lttng -q add-context -s "$session" -u "${lttng_contexts[@]/#/--type=}"
	lttng -q enable-event -s "$session" -u -c channel "$lttng_events"
	lttng -q start "$session"
}

end_session() { lttng -q destroy "$session"; }

# traced_with LIBRARIES COMMAND...: runs a command with those helpers of LTTng-UST preloaded.
traced_with() {
	"${as_tracing_user[@]}" env LTTNG_UST_ALLOW_BLOCKING=1 LTTNG_UST_REGISTER_TIMEOUT=60000 \
		LD_PRELOAD="$1" "${@:2}"
}

# Runs a command, with an event for each malloc and free.
traced() { traced_with liblttng-ust-libc-wrapper.so "$@"; }
