#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Building and installing as the docs say, in a copy of the checkout.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"

kdir=$("$TOP/scripts/kernel" 6.1)/build
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cd "$TOP"
git ls-files --cached --others --exclude-standard | xargs cp --parents -t "$work"
cd "$work"

plain_kbuild() {
	make -j"$(nproc)" -C "$kdir" M="$PWD" modules && [ "$(modinfo -F name iolat.ko)" = iolat ]
}

make_install() {
	make -j"$(nproc)" KDIR="$kdir" && make install KDIR="$kdir" DESTDIR="$work/root" PREFIX=/usr &&
		[ "$(root/usr/bin/iolat --version)" = "iolat $(cat VERSION)" ] &&
		[ "$(modinfo -F version root/lib/modules/*/updates/iolat.ko*)" = "$(cat VERSION)" ]
}

# fails_saying TEXT COMMAND...
fails_saying() {
	local output

	! output=$("${@:2}" 2>&1) && grep -F "$1" <<<"$output"
}

missing_headers_are_named() {
	fails_saying "No kernel headers in /nowhere" make module KDIR=/nowhere
}

missing_feature_is_named() {
	echo '#undef CONFIG_TRACEPOINTS' >lacking.h
	fails_saying "iolat needs a kernel with tracepoints" \
		make module KDIR="$kdir" KCFLAGS="-include $work/lacking.h"
}

run_checks build plain_kbuild make_install missing_headers_are_named missing_feature_is_named
