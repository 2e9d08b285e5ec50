#!/bin/bash
# The manual's commands work, and print what it says.
# shellcheck source=tests/mount/harness.sh
. "$(dirname "$0")/harness.sh"

# Runs each `$ ` line of a page's console blocks. What the page shows after it must be its output.
replay() {
	awk '/^```console/ { inside = 1; next } /^```/ { inside = 0 } inside' "$SOURCE/$1" >shown
	grep -q '^\$ ' shown
	awk '/^\$ / || goes_on { command = command $0 "\n"; goes_on = /[\\|]$/ }
		command && !goes_on { printf "%s%c", command, 0; command = "" }' shown |
		while IFS= read -r -d '' command; do
			printf %s "$command"
			PATH=$(dirname "$CTFFS"):/usr/bin:$PATH timeout 100 bash -c "${command#\$ }" 2>&1 </dev/null || true
		done >replayed
	diff shown replayed
}

write_sample() { "$WORKLOAD" sample --loss --packet-kib 16; }

test_readme() {
	need jq
	write_sample
	replay README
}

test_from_babeltrace2_and_limits() {
	write_sample
	replay doc/babeltrace2.md
	replay doc/limits.md
}

test_damage_walk() {
	write_sample
	replay doc/damage.md
}

test_inputs() {
	need tar
	write_sample
	replay doc/inputs.md
}

test_the_picture_is_what_ctffs_draws() {
	write_sample
	ctffs cat sample events/timeline.svg | cmp - "$SOURCE/doc/timeline.svg"
}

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
	same "$(completed 'cat trace -o lazy,no_')" lazy,no_delta
	same "$(completed 'cat trace -o clock=s')" seconds
	same "$(completed 'cat trace events/by-class/kmem_kf')" events/by-class/kmem_kfree.txt
}

run_tests "$@"
