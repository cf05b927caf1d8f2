#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: detect.sh OUTPUT RELEASE MODULE_SYMVERS CC [FLAG...]
# Write a header with IOLAT_HAVE_<X> for each TRY_<X> part of features.c that
# compiles against the target kernel.

set -eu
output=$1 release=$2 symvers=$3
shift 3
features=$(dirname "$0")/features.c
set -- "$@" -include linux/compiler_types.h -DKBUILD_MODNAME='"iolat"' -fsyntax-only \
	-Werror=incompatible-pointer-types -Werror=implicit-function-declaration "$features"

# With no part selected it must compile, or each "no" below would mean nothing.
"$@"

{
	echo "/* What kernel $release has. Written by detect.sh. */"
	sed -n 's/^#ifdef TRY_//p' "$features" | while read -r feature; do
		if "$@" "-DTRY_$feature" 2>/dev/null; then
			echo "#define IOLAT_HAVE_$feature 1"
		fi
	done
	# Exported, but declared in no header that is installed.
	if grep -qw blk_stat_disable_accounting "$symvers"; then
		echo "#define IOLAT_HAVE_STAT_DISABLE 1"
	fi
} >"$output.tmp"
mv "$output.tmp" "$output"
