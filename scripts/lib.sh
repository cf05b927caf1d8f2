# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
# What every script here shares. Source it.

set -euo pipefail
shopt -s inherit_errexit

PATH=$PATH:/usr/sbin:/sbin
TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${IOLAT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/iolat}
# The commit of the last release.
RELEASED=f6a9b76

# A make started from here is not part of the make that started the script.
unset MAKEFLAGS MAKELEVEL MFLAGS

say() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
}

die() {
	say "$@"
	exit 1
}

as_root() {
	if [ "$EUID" = 0 ]; then "$@"; else sudo "$@"; fi
}

# copy_sources FOLDER: the project's files, new ones included, and nothing built.
copy_sources() {
	local to

	to=$(realpath "$1")
	(cd "$TOP" && git ls-files --cached --others --exclude-standard | xargs cp --parents -t "$to")
}

# copy_release FOLDER: the files of the last release, from git history.
copy_release() {
	git -C "$TOP" cat-file -e $RELEASED ||
		die "this clone lacks the release $RELEASED; run 'git fetch --unshallow'"
	mkdir -p "$1"
	git -C "$TOP" archive $RELEASED | tar -x -C "$1"
}

# Hold a lock on the named part of the cache until the script ends.
lock_cache() {
	local fd

	mkdir -p "$CACHE"
	exec {fd}>"$CACHE/$1.lock"
	flock "$fd"
}

# run_checks LABEL FUNCTION...: run each, show the output of those that fail, and count them.
# If RUNNER names a function, each is passed to that function instead.
run_checks() {
	local label=$1 check output passed=0 failed=0

	for check in "${@:2}"; do
		if output=$(${RUNNER:-} "$check" 2>&1); then
			printf 'ok   %-6s %s\n' "$label" "$check"
			passed=$((passed + 1))
		else
			printf 'FAIL %-6s %s\n%s\n' "$label" "$check" "$output"
			failed=$((failed + 1))
		fi
	done
	echo "$label: $passed passed, $failed failed"
	[ $failed = 0 ]
}
