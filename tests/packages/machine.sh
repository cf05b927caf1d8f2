# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The Debian system that the steps run in: natively as the tree $work/root, or in QEMU on a copy of
# that tree. What a guest changes lasts until the disks are made again. The steps find the packages
# and a git repository in /mnt, and see nothing of this machine.
# shellcheck disable=SC2154 # The caller sets work.

# fill_second_disk deb|rpm
fill_second_disk() {
	mkdir -p "$work/disk/"{repository,released}
	cp -r "build/$1/"*."$1" scripts/lib.sh tests/packages/{guest,steps} "$work/disk"
	cp "$(scripts/released-"$1")"/*."$1" "$work/disk/released"
	echo enrolment >"$work/disk/mok-password"
	copy_sources "$work/disk/repository"
	(cd "$work/disk/repository" && git init -q && git add . &&
		git -c user.name=test -c user.email=test@example.org commit -qm iolat)
}

# stand_in NAME FILE [CAPABILITY...]: an RPM package with one empty file.
stand_in() {
	{
		printf '%s\n' "Name: $1" "Version: 1" "Release: 1" "Summary: A stand-in" "License: GPL-2.0"
		[ $# = 2 ] || printf 'Provides: %s\n' "${@:3}"
		printf '%s\n' %description %install "install -D /dev/null %{buildroot}$2" %files "$2"
	} >"$work/$1.spec"
	rpmbuild -bb --define "_topdir $work/rpmbuild" --define "_rpmdir $work/disk/stand-ins" \
		--define "_build_name_fmt $1.rpm" "$work/$1.spec" >"$work/log" 2>&1 || die "$(cat "$work/log")"
}

# rpm does not know what dpkg has installed. With a package that provides it, rpm can still check
# how iolat's packages depend on each other, and order their scriptlets.
add_stand_ins() {
	local needs

	mapfile -t needs < <(rpm --dbpath "$work/db" -qpR "$work/disk"/{,released/}*.rpm |
		grep -vE '^(iolat|rpmlib)' | sort -u)
	stand_in debian /usr/share/stand-in "${needs[@]}"
	stand_in kernel-devel /usr/src/kernels/stand-in/Makefile
}

# natively STEP [TREE]: the sandbox has no network, and cannot load a module into this
# machine's kernel.
natively() {
	as_root bwrap --bind "$work/${2:-root}" / --bind "$work/disk" /mnt --proc /proc --dev /dev \
		--unshare-net --unshare-pid --die-with-parent --cap-drop CAP_SYS_MODULE --clearenv \
		--setenv PATH /usr/sbin:/usr/bin /mnt/guest "$1" </dev/null
}

# natively_on_a_copy STEP
natively_on_a_copy() {
	as_root cp -a "$work/root" "$work/copy" && natively "$1" copy
	as_root rm -rf --one-file-system "$work/copy"
}

# make_disk NAME SIZE
make_disk() {
	rm -f "$work/$1.img" && truncate -s "$2" "$work/$1.img" &&
		as_root mkfs.ext4 -qF -d "$work/$1" "$work/$1.img"
}

make_disks() {
	as_root cp tests/packages/start-step "$work/root" && make_disk root 4G && make_disk disk 128M
}

# kernel_arguments STEP: systemd runs the step, and then powers off.
kernel_arguments() {
	echo root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 oops=panic panic_on_warn=1 \
		mitigations=off norandmaps init_on_alloc=0 no_timer_check \
		systemd.unit=multi-user.target systemd.wants=kernel-command-line.service \
		systemd.run=/start-step "step=$1"
}

# start_qemu CONSOLE ARGUMENT...: the second serial port has the results of the step.
#
# With clock=instructions, a busy guest's nanosecond is one instruction, so a loaded host does not
# use up the time limits of the checks or of systemd. An idle guest follows real time: skipping
# idle time would make its disks time out while it waits for them. Such a guest is limited by the
# CPU time that it gets, and the limit on real time only ends one that hangs idle.
start_qemu() {
	local limit=(timeout --foreground 40m) cpus=(-smp 2 -accel tcg)

	if [ "${clock-}" = instructions ]; then
		limit=(timeout --foreground 4h prlimit --cpu=2400 --core=0)
		cpus=(-smp 1 -accel tcg -icount "shift=0,sleep=on")
	elif [ -w /dev/kvm ] && grep -qwE 'vmx|svm' /proc/cpuinfo; then
		cpus=(-smp 2 -accel kvm)
	fi
	"${limit[@]}" "$(scripts/qemu)" -machine q35 "${cpus[@]}" -m 3072 \
		-nodefaults -display none -no-reboot -serial "$1" -serial stdio \
		-drive "file=$work/root.img,format=raw,if=none,id=root,cache=unsafe" \
		-device nvme,drive=root,serial=root \
		-drive "file=$work/disk.img,format=raw,if=none,id=disk,readonly=on" \
		-device virtio-blk-pci,drive=disk,serial=db-wal \
		-blockdev null-co,node-name=idle,size=67108864,read-zeroes=on \
		-device virtio-blk-pci,drive=idle "${@:2}" </dev/null
}

# boot STEP SERIES: boot that kernel and its initramfs, as a boot loader would.
boot() {
	start_qemu "file:build/logs/packages-$1.log" -kernel "$work/root/boot/vmlinuz-$2".* \
		-initrd "$work/root/boot/initrd.img-$2".* -append "$(kernel_arguments "$1")"
}
