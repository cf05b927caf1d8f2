#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Usage: build.sh [CHECK...]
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

# The other suites use an optimized build of the tool, so this one saves that time.
make_install() {
	make -j"$(nproc)" KDIR="$kdir" CFLAGS=-O0 &&
		make install KDIR="$kdir" DESTDIR="$work/root" PREFIX=/usr &&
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

# holds_as HEADERS CLAIM...: each claim is 'MAJOR, MINOR, PATCH:RHEL:CONDITION'. The condition
# holds if those headers have these numbers.
holds_as() {
	local copy claim version rhel condition

	copy=$(mktemp -d -p "$work")
	cp -r Kbuild VERSION module uapi "$copy"
	echo '#include "compat/stamps.h"' >"$copy/module/main.c"
	for claim in "${@:2}"; do
		IFS=: read -r version rhel condition <<<"$claim"
		printf '%s\n' '#undef LINUX_VERSION_CODE' '#undef IOLAT_RHEL' "#define IOLAT_RHEL $rhel" \
			"#define LINUX_VERSION_CODE KERNEL_VERSION($version)" "static_assert($condition);"
	done >>"$copy/module/main.c"
	make -C "$1" M="$copy" module/main.o
}

# RHEL 9 is numbered 5.14. Its block layer is like that of 6.1 in 9.2, and of 6.12 in later releases.
fixes_are_not_assumed_from_a_vendor_number() {
	local unseen=IOLAT_PARKED_BIOS_LEAVE_UNSEEN false=IOLAT_ISSUE_TIME_IS_FALSE

	holds_as "$kdir" "5, 14, 0:0:$unseen" "6, 1, 16:0:!$unseen && !$false" \
		"5, 14, 0:900:!$unseen && $false" "5, 14, 0:901:$unseen && !$false" \
		"5, 14, 0:902:$unseen" "5, 14, 0:903:!$unseen" &&
		holds_as "$("$TOP/scripts/kernel" 6.12)/build" "5, 14, 0:0:!$unseen"
}

# refused_without FILE TEXT [LINE...]: the headers have those lines in place of that file.
refused_without() {
	local copy

	copy=$(mktemp -d -p "$work")
	cp -as "$(realpath "$kdir")" "$copy/headers"
	cp -r Kbuild VERSION module uapi "$copy"
	rm -f "$copy/headers/$1" "$copy/module/main.o"
	[ $# = 2 ] || printf '%s\n' "${@:3}" >"$copy/headers/$1"
	fails_saying "$2" make -C "$copy/headers" M="$copy" modules && [ ! -e "$copy/module/main.o" ]
}

old_kernels_are_refused() {
	local file=include/generated/uapi/linux/version.h
	local text="is too old, as iolat needs Linux 5.10, RHEL 8.8 or later."

	refused_without $file "$text" "#define LINUX_VERSION_CODE $((0x0504ff))" &&
		refused_without $file "$text" "#define LINUX_VERSION_CODE $((0x041200))" \
			"#define RHEL_RELEASE_CODE $((0x0807))"
}

missing_list_of_exports_is_named() {
	refused_without Module.symvers "lack Module.symvers"
}

# Debian's 6.12 becomes a vendor's, one part at a time. Like RHEL it has no 9p, and it has no nbd.
a_kernel_in_a_folder_is_tested() {
	local root release modules listing output run=(tests/vm/run.py --kernel ./folder counting.nbd)

	export PYTHONPATH=tests/vm
	root=$("$TOP/scripts/kernel" 6.12)/root
	release=$(ls "$root/lib/modules")
	modules=folder/lib/modules/$release
	fails_saying "there is no folder ./folder" "${run[@]}" && mkdir -p "$modules" folder/usr/lib &&
		fails_saying "./folder lacks the modules" "${run[@]}" || return
	modprobe -C /dev/null -d "$root" -S "$release" --show-depends -a virtio_pci virtiofs null_blk |
		sed -n "s|^insmod $root/lib/modules/$release/\([^ ]*\).*|\1|p" | sort -u |
		tar -c -C "$root/lib/modules/$release" -T - modules.{builtin,order} | tar -x -C "$modules"
	zstd -q --rm "$modules/kernel/drivers/block/null_blk/null_blk.ko" &&
		fails_saying "./folder lacks the image" "${run[@]}" &&
		cp "$root/../vmlinuz" "$modules" &&
		fails_saying "./folder lacks the headers" "${run[@]}" &&
		mkdir folder/usr/src && ln -s "$root"/usr/src/* folder/usr/src || return

	listing=$(find folder -printf '%p %C@\n')
	output=$("${run[@]}" interfaces.malformed stuck.requests_are_unknown)
	echo "$output"
	grep -x '2 passed, 0 failed, 2 not run' <<<"$output" &&
		grep '^not run .* counting.nbd: the kernel lacks the module nbd$' <<<"$output" &&
		[ "$(find folder -printf '%p %C@\n')" = "$listing" ]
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

# The slow set asks for a_kernel_in_a_folder_is_tested by name.
[ $# != 0 ] || set -- plain_kbuild make_install make_install_core make_uninstall versions_agree \
	options_are_in_the_man_page_and_completed missing_headers_are_named missing_feature_is_named \
	harmful_option_is_named benchmarks_compile queue_of_the_sample_disk_is_freed \
	fixes_are_not_assumed_from_a_vendor_number wrong_compiler_is_named the_module_builds_for_arm64 \
	old_kernels_are_refused missing_list_of_exports_is_named \
	the_tool_builds_and_runs_on_the_oldest_libraries
run_checks build "$@"
