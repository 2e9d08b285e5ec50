# shellcheck shell=bash
# Bash completion for ctffs(1). After `ctffs cat TRACE`, it completes paths of the tree.

_ctffs_option() {
	local word=$1 last=${1##*,}
	case $last in
	clock=*) compgen -W 'local utc date seconds cycles' -- "${last#*=}" ;;
	cache=* | metadata=* | keyfile=* | add=* | sysroot=* | debug_dir=* | symbols=* | spool=*) compgen -f -- "${last#*=}" ;;
	*)
		# The shell replaces only what follows the last `=`.
		word=${word##*=}
		compgen -P "${word%"$last"}" -W 'clock= no_delta fields= names= debug_info threads= cache=
			nocache metadata= keyfile= add= offset= sync intersect sysroot= debug_dir= symbols= full_paths
			debuginfod spool= max_members= max_unpacked= lazy follow nonempty allow_other' -- "$last"
		;;
	esac
}

_ctffs_path() {
	local program=$1 trace=$2 word=$3 folder=${3%"${3##*/}"} name
	"$program" ls "${trace/#\~/$HOME}" "$folder" 2>/dev/null | while IFS= read -r name; do
		[[ $folder$name == "$word"* ]] || continue
		case $name in
		*.txt | *.tsv | *.svg | README | header | layout | raw) name=$folder$name ;;
		*) name=$folder$name/ ;;
		esac
		# The shell also replaces only what follows the last `:`, which LTTng's event names have.
		printf '%q\n' "${name:${#word}-${#4}}"
	done
}

_ctffs() {
	local line=${COMP_LINE:0:COMP_POINT} words word
	read -ra words <<<"${line}_"
	word=${words[-1]%_}

	if [[ ${words[-2]} == -o ]]; then
		mapfile -t COMPREPLY < <(_ctffs_option "$word")
	elif [[ ${words[-2]} == --fail-if ]]; then
		mapfile -t COMPREPLY < <(compgen -W 'count sum min mean p50 p90 p99 max cpu_ns' -- "$word")
		compopt -o nospace
	elif [[ $word == -* ]]; then
		mapfile -t COMPREPLY < <(compgen -W '-f -o --fail-if --help --version' -- "$word")
	elif ((${#words[@]} == 2)); then
		mapfile -t COMPREPLY < <(compgen -W 'cat ls check cp diff convert' -- "$word"; compgen -d -S / -- "$word")
	elif ((${#words[@]} > 3)) && [[ ${words[1]} == cat || ${words[1]} == ls || ${words[1]}${#words[@]} == cp4 ]]; then
		mapfile -t COMPREPLY < <(_ctffs_path "$1" "${words[2]}" "$word" "$2")
	else
		COMPREPLY=()
	fi
	if [[ ${COMPREPLY[0]-} == *[/=] ]]; then compopt -o nospace; fi
}

complete -o default -F _ctffs ctffs
