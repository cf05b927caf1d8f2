#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: detect.sh OUTPUT RELEASE KERNEL_FOLDER CC [FLAG...]
# Write a header with IOLAT_HAVE_<X> for each TRY_<X> part of features.c that
# compiles against the target kernel.

set -eu
output=$1 release=$2 kernel=$3
shift 3
features=$(dirname "$0")/features.c
# Under CONFIG_WERROR, any new warning would otherwise pass for a missing feature.
set -- "$@" -include linux/compiler_types.h -DKBUILD_MODNAME='"iolat"' -fsyntax-only -Wno-error \
	-Werror=incompatible-pointer-types -Werror=implicit-function-declaration \
	-Werror=int-conversion "$features"

option() {
	sed -n "s/^CONFIG_$1=//p" "$kernel/include/config/auto.conf" | tr -d '"'
}

number() {
	sed -n "s/^#define $1 //p" "$kernel/include/generated/uapi/linux/version.h"
}

rhel=$(number RHEL_RELEASE_CODE)
if [ "$(number LINUX_VERSION_CODE)" -lt $((5 << 16 | 10 << 8)) ] &&
	[ "${rhel:-0}" -lt $((8 << 8 | 8)) ]; then
	echo "iolat: Kernel $release is too old, as iolat needs Linux 5.10, RHEL 8.8 or later." >&2
	exit 1
fi
if [ ! -s "$kernel/Module.symvers" ]; then
	echo "iolat: The headers of kernel $release lack Module.symvers, the list of its exports." >&2
	echo "iolat: Install the package of its headers, or finish building it with 'make'." >&2
	exit 1
fi

# With no part selected it must compile, or each "no" below would mean nothing.
if ! "$@"; then
	echo "iolat: $1 cannot compile against the headers of kernel $release." >&2
	echo "iolat: That kernel was built with $(option CC_VERSION_TEXT)." >&2
	[ -z "$(option CC_IS_CLANG)" ] ||
		echo "iolat: Put clang and ld.lld of that version first in PATH, and set LLVM=1." >&2
	exit 1
fi

{
	echo "/* What kernel $release has. Written by detect.sh. */"
	sed -n 's/^#ifdef TRY_//p' "$features" | while read -r feature; do
		if "$@" "-DTRY_$feature" 2>/dev/null; then
			echo "#define IOLAT_HAVE_$feature 1"
		fi
	done
	# Exported, but declared in no header that is installed.
	if grep -qw blk_stat_disable_accounting "$kernel/Module.symvers"; then
		echo "#define IOLAT_HAVE_STAT_DISABLE 1"
	fi
} >"$output.tmp"
mv "$output.tmp" "$output"
