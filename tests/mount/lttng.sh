# shellcheck shell=bash
# Recording with LTTng-UST, for the tests and the benchmark.

# Uses the session daemon that is running, or else starts one as a job of this shell.
start_lttng() {
	export LTTNG_HOME=$PWD
	lttng -n list >/dev/null 2>&1 && return
	lttng-sessiond --no-kernel --quiet &
	until lttng -n list >/dev/null 2>&1; do
		kill -0 $! || return
		sleep 0.05
	done
}

# start_session DIRECTORY [OPTION OF THE CHANNEL...]
start_session() {
	session=ctffs-$BASHPID
	lttng -q create "$session" --output "$PWD/$1"
	shift
	lttng -q enable-channel -s "$session" -u --blocking-timeout=inf "$@" channel
	lttng -q add-context -s "$session" -u -t vpid -t vtid -t procname
	lttng -q enable-event -s "$session" -u -c channel 'lttng_ust_libc:*,lttng_ust_statedump:*'
	lttng -q start "$session"
}

end_session() { lttng -q destroy "$session"; }

# Runs a command, with an event for each malloc and free.
traced() { LTTNG_UST_ALLOW_BLOCKING=1 LD_PRELOAD=liblttng-ust-libc-wrapper.so "$@"; }
