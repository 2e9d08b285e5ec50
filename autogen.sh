#!/bin/sh
# Makes ./configure in a git checkout. A release tarball has it already.
set -eu
cd "$(dirname "$0")"

for need in autoreconf:autoconf automake:automake pkg-config:pkg-config; do
	if ! command -v "${need%:*}" >/dev/null; then
		echo "autogen.sh: ${need%:*} is missing; install the package ${need#*:}" >&2
		exit 1
	fi
done
scripts/list-sources
exec autoreconf --install
