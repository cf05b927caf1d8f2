#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# The tests pass on a machine that has kernel headers and iolat installed, and settings of its own.
# Those are planted in overlays of a private mount namespace, so this machine does not change.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../scripts/lib.sh"
cd "$TOP"

# plant FOLDER: make it a tree of what such a machine has.
plant() {
	local kernel release modules

	kernel=$(scripts/kernel 6.12) release=$(ls "$kernel/root/lib/modules")
	modules=$1/usr/lib/modules/$release
	scripts/build-module 6.12
	make -s install-tool install-dkms DESTDIR="$1" PREFIX=/usr >/dev/null
	install -D "$kernel/build/Makefile" "$modules/build/Makefile"
	install -D build/6.12/iolat.ko "$modules/updates/iolat.ko"
	depmod -b "$1/usr" "$release" 2>/dev/null
	install -D tests/recordings/format-2.db "$1/var/lib/iolat/iolat.db"
	install -D -t "$1/etc/udev/rules.d" deploy/examples/90-iolat.rules
	install -D -t "$1/etc/systemd/system/multi-user.target.wants" deploy/systemd/iolat*.service
	install -D deploy/examples/modules-load.conf "$1/etc/modules-load.d/iolat.conf"
	install -D debian/copyright "$1/usr/share/doc/iolat-modules-$release/copyright"
	install -D <(echo 'options iolat enabled=0') "$1/etc/modprobe.d/iolat.conf"
	install -D <(echo TEXTFILE_DIR=/elsewhere) "$1/etc/default/iolat"
	sed 's/^nobody:/somebody:/' /etc/passwd >"$1/etc/passwd"
	ln -s /usr/share/zoneinfo/Asia/Kathmandu "$1/etc/localtime"
}

the_host_has_them() {
	[ "$(/usr/bin/iolat --version)" = "iolat $(cat VERSION)" ] && ls /lib/modules/*/build/Makefile &&
		[ "$(id -un 65534)" = somebody ] && [ -s /var/lib/iolat/iolat.db ]
}

guests_do_not_see_them() {
	tests/vm/run.py --kernel 6.12 check.a_module_that_is_not_loaded check.a_working_host \
		check.what_this_kernel owners.users_ops_and_outliers
}

nor_do_the_tests_on_the_host() {
	build/unit-tests && PYTHONPATH=tests/vm tests/recordings/run.py commands
}

case ${1:-} in
"")
	work=$(mktemp -d)
	trap 'as_root rm -rf --one-file-system "$work"' EXIT
	make -s build/unit-tests
	plant "$work/tree"
	as_root env IOLAT_CACHE="$CACHE" unshare --mount tests/installed.sh --mount "$work/tree" \
		--reuid "$EUID" --regid "$(id -g)" --keep-groups
	;;
--mount)
	for folder in usr etc var/lib; do
		mount -t overlay -o "ro,lowerdir=$2/$folder:/$folder" planted "/$folder"
	done
	exec setpriv "${@:3}" tests/installed.sh --check
	;;
--check)
	run_checks installed the_host_has_them guests_do_not_see_them nor_do_the_tests_on_the_host
	;;
esac
