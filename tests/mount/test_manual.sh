#!/bin/bash
# The help, the manual page and the completion agree. test_cookbook.py runs the manual's examples.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

test_help_manual_and_completion_know_the_same_options() {
	local option
	for option in $(ctffs --help | sed -n '/^Options/,/^$/s/^  \([a-z_]*\).*/\1/p'); do
		grep -q "^\.BI\? $option" "$SOURCE/doc/ctffs.1"
		grep -qw "$option" "$SOURCE/scripts/ctffs.bash"
	done
	same "$option" nonempty
}

test_completion() {
	"$WORKLOAD" trace --events 100
	# shellcheck source=scripts/ctffs.bash
	. "$SOURCE/scripts/ctffs.bash"
	completed() {
		COMP_LINE="$CTFFS $1" COMP_POINT=$((${#CTFFS} + ${#1} + 1)) _ctffs "$CTFFS" "${1##*[ =]}" 2>/dev/null || true
		echo "${COMPREPLY[*]}"
	}
	same "$(completed 'ch')" check
	same "$(completed 'diff a b names.tsv --fa')" --fail-if
	same "$(completed 'diff a b names.tsv --fail-if p5')" p50
	same "$(completed 'cat trace -o lazy,no_')" lazy,no_delta
	same "$(completed 'cat trace -o clock=s')" seconds
	same "$(completed 'cat trace events/by-class/kmem_kf')" events/by-class/kmem_kfree.txt
}

run_tests "$@"
