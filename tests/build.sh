#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Building and installing as the docs say, in a copy of the checkout.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"

"$TOP/scripts/deps" tool guest all-kernels
kdir=$("$TOP/scripts/kernel" 6.1)/build
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
copy_sources "$work"
cd "$work"

plain_kbuild() {
	make -j"$(nproc)" -C "$kdir" M="$PWD" modules && [ "$(modinfo -F name iolat.ko)" = iolat ]
}

make_install() {
	make -j"$(nproc)" KDIR="$kdir" && make install KDIR="$kdir" DESTDIR="$work/root" PREFIX=/usr &&
		[ "$(root/usr/bin/iolat --version)" = "iolat $(cat VERSION)" ] &&
		[ "$(modinfo -F version root/lib/modules/*/updates/iolat.ko*)" = "$(cat VERSION)" ]
}

make_install_core() {
	make install-core DESTDIR="$work/core" PREFIX=/usr && [ "$(ls core/usr/bin)" = iolat ] &&
		[ "$(ls root/usr/bin)" = $'iolat\niolat-analyze' ] &&
		diff <(ls core/usr/lib/systemd/system) <(ls -I '*record*' root/usr/lib/systemd/system)
}

make_uninstall() {
	[ "$(find root -type f | wc -l)" -gt 10 ] &&
		make uninstall DESTDIR="$work/root" PREFIX=/usr && ! find root -type f | grep .
}

versions_agree() {
	grep -x "PACKAGE_VERSION=\"$(cat VERSION)\"" dkms.conf &&
		grep -x "Version: $(cat VERSION)" deploy/rpm/iolat.spec &&
		head -n 1 debian/changelog | grep -F "($(cat VERSION))"
}

options_are_in_the_man_page_and_completed() {
	local option

	grep -ohP '^\t\{ (0|.\w.), "\K[a-z-]+(?=", (ARG|offsetof))' tool/*/cmd/*.[ch] >options && [ -s options ] || return
	printf '%s\n' help version >>options
	while read -r option; do
		grep -qE -- " -$option( |\$)" docs/iolat.1 || ! echo "no --$option in the man page" || return
		[[ $option =~ json|output|file ]] || grep -qw -- "--$option" deploy/iolat.bash ||
			! echo "--$option is not completed" || return
	done <options
}

benchmarks_compile() {
	tests/bench/build && [ -x build/threads ]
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

harmful_option_is_named() {
	fails_saying "unloaded safely from a kernel with CONFIG_DEBUG_KOBJECT_RELEASE" \
		make module KDIR="$kdir" KCFLAGS=-DCONFIG_DEBUG_KOBJECT_RELEASE
}

# No kernel from 5.14 to 5.19 can be had, so their header is imitated.
queue_of_the_sample_disk_is_freed() {
	echo 'struct gendisk; void blk_cleanup_disk(struct gendisk *disk);' >cleanup.h
	make -C "$kdir" M="$PWD" KCFLAGS="-include $work/cleanup.h" module/main.o &&
		nm -u module/main.o | grep -w blk_cleanup_disk
}

# holds_as HEADERS 'MAJOR, MINOR, PATCH' CONDITION: it holds if those headers claim that number.
holds_as() {
	local copy

	copy=$(mktemp -d -p "$work")
	cp -r Kbuild VERSION module uapi "$copy"
	printf '%s\n' '#include "compat/compat.h"' '#undef LINUX_VERSION_CODE' \
		"#define LINUX_VERSION_CODE KERNEL_VERSION($2)" "static_assert($3);" \
		>"$copy/module/main.c"
	make -C "$1" M="$copy" module/main.o
}

# RHEL 9 is numbered 5.14. Its block layer is like that of 6.1 in 9.2, and of 6.12 in later releases.
fixes_are_not_assumed_from_a_vendor_number() {
	local unseen=IOLAT_PARKED_BIOS_LEAVE_UNSEEN

	holds_as "$kdir" '5, 14, 0' $unseen && holds_as "$kdir" '6, 1, 16' "!$unseen" &&
		holds_as "$("$TOP/scripts/kernel" 6.12)/build" '5, 14, 0' "!$unseen"
}

wrong_compiler_is_named() {
	fails_saying "That kernel was built with gcc" make module KDIR="$kdir" KCFLAGS=-fno-such-flag
}

the_module_builds_for_arm64() {
	"$TOP/scripts/build-module" arm64 && readelf -h "$TOP/build/arm64/iolat.ko" | grep AArch64
}

in_debian_11() {
	bwrap --ro-bind "$("$TOP/scripts/oldest")/root/usr" /usr --symlink usr/bin /bin \
		--symlink usr/lib /lib --symlink usr/lib64 /lib64 --proc /proc --dev /dev --tmpfs /tmp \
		--bind "$work/oldest" /mnt --chdir /mnt --setenv PATH /usr/bin "$@"
}

# Of RHEL 9's libraries only json-c is older than Debian 11's: it has 0.14, and not 0.15.
the_tool_builds_and_runs_on_the_oldest_libraries() {
	local replay=(build/iolat -jf tests/recordings/format-2.db)

	mkdir oldest && copy_sources oldest &&
		in_debian_11 make -j"$(nproc)" CC=gcc CFLAGS='-O0 -Werror' tool &&
		in_debian_11 "${replay[@]}" | cmp - <("${replay[@]}") &&
		objdump -T oldest/build/iolat{,-analyze} | grep -o 'JSONC_[0-9.]*' | sort -u |
		diff - <(echo JSONC_0.14)
}

run_checks build plain_kbuild make_install make_install_core make_uninstall versions_agree \
	options_are_in_the_man_page_and_completed missing_headers_are_named missing_feature_is_named \
	harmful_option_is_named benchmarks_compile queue_of_the_sample_disk_is_freed \
	fixes_are_not_assumed_from_a_vendor_number wrong_compiler_is_named the_module_builds_for_arm64 \
	the_tool_builds_and_runs_on_the_oldest_libraries
