# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What a user would do, from installing to purging, with the packages and with a git clone.

node_exporter_serves() {
	local page

	page=$(exec 3<>/dev/tcp/127.0.0.1/9100 &&
		printf 'GET /metrics?collect[]=textfile HTTP/1.0\r\n\r\n' >&3 && cat <&3) &&
		grep -q "$1" <<<"$page"
}

a_second_kernel_gets_its_own_build() {
	sed -i '/#error planted/d' "$PLANTED" &&
		install_packages --reinstall "linux-headers-$(release 6.12)" && built_for 6.12 &&
		built_for 6.1 && [ ! -e "/var/log/iolat-build-$(release 6.12).log" ] && keep_module 6.12
}

# DKMS forgets a module when its last build goes, as it does with the last kernel that has one.
a_kernel_gets_its_build_after_dkms_forgot_the_module() {
	dkms remove --all "iolat/$VERSION" &&
		with_kept_modules 6.1 run-parts --arg="$(release 6.1)" /etc/kernel/postinst.d &&
		built_for 6.1
}

make_leaves_the_package_alone() {
	fails_saying 'Remove the package' make -C /mnt/built/clone uninstall-dkms && built_for 6.1 &&
		systemctl disable iolat && dpkg --purge iolat iolat-core iolat-dkms
}

# A clone gives DKMS the same sources as the package, so they are not compiled again.
a_git_clone_builds() {
	install_packages pkgconf lib{nl-genl-3,json-c,udev,sqlite3,ncurses,kmod}-dev zlib1g-dev &&
		cd /mnt/built/clone && with_kept_modules '*' make install-dkms && built_for 6.12 &&
		dpkg-deb -x /mnt/iolat-dkms_*.deb /tmp/unpacked &&
		diff -r {/tmp/unpacked,}"/usr/src/iolat-$VERSION" && rm -r /tmp/unpacked &&
		make -j2 CFLAGS=-O0 tool && make uninstall-dkms
}

step_mend() {
	run_checks mend a_second_kernel_gets_its_own_build \
		a_kernel_gets_its_build_after_dkms_forgot_the_module make_leaves_the_package_alone \
		a_git_clone_builds nothing_is_left
}

packages_install() {
	with_kept_modules '*' dpkg -i /mnt/*.deb && built_for 6.1 && built_for 6.12
}

installing_loads_nothing() {
	! loaded && ! systemctl is-enabled iolat && ! systemctl is-active iolat-export.timer
}

one_command_turns_it_on() {
	systemctl enable --now iolat && loaded && iolat nvme0n1 && eventually exported '^iolat_up 1'
}

the_export_runs_without_root() {
	[ "$(stat -Lc '%U %a' "$TEXTFILE")" = "iolat 644" ] &&
		systemd-analyze security --no-pager --threshold=25 iolat-export.service
}

the_timer_reports_a_missing_module() {
	rmmod iolat && eventually exported '^iolat_up 0' && ! exported device= &&
		systemctl restart iolat && eventually exported '^iolat_up 1'
}

# shellcheck disable=SC2016
cgroups_are_exported_as_the_manual_says() {
	local drop_in=/run/systemd/system/iolat-export.service.d

	mkdir $drop_in &&
		sed -n '/^```ini/,/^```/{/```/!p}' /usr/share/doc/iolat/monitoring.md >$drop_in/x.conf &&
		echo 'EXPORT_ARGS="--with cgroup"' >/etc/default/iolat && systemctl daemon-reload &&
		echo 1 >/sys/block/nvme0n1/iolat/by_cgroup &&
		systemd-run -u reader -p IOAccounting=yes \
			sh -c 'dd if=/dev/nvme0n1 of=/dev/null iflag=direct count=7; exec sleep 200' &&
		eventually exported '^iolat_cgroup_ios_total.*/system.slice/reader.service' &&
		systemctl stop reader && rm -r $drop_in /etc/default/iolat
}

# completions WORD...: of the last word.
completions() {
	# shellcheck source=/dev/null
	. /usr/share/bash-completion/completions/iolat
	COMP_WORDS=(iolat "$@") COMP_CWORD=$#
	_iolat iolat "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

completion_offers_live_devices() {
	set +u
	[ "$(completions -w nv)" = nvme0n1 ] && [ "$(completions thr)" = threshold ] &&
		[ "$(completions wat)" = watch ] && [ "$(completions run --fa)" = --fail-if ]
}

the_header_compiles() {
	printf '#include <iolat.h>\n#include <iolat_buckets.h>\n' | cc -Werror -fsyntax-only -xc -
}

step_first() {
	run_checks first packages_install installing_loads_nothing one_command_turns_it_on \
		the_export_runs_without_root the_timer_reports_a_missing_module \
		cgroups_are_exported_as_the_manual_says completion_offers_live_devices \
		the_header_compiles || true
	cd /usr/share/doc/iolat/examples || return
	cp 90-iolat.rules /etc/udev/rules.d
	cp modprobe.conf /etc/modprobe.d/iolat.conf
}

it_loads_at_boot_on_the_new_kernel() {
	uname -r | grep '^6\.12\.' && eventually loaded
}

node_exporter_serves_what_the_timer_writes() {
	eventually node_exporter_serves '^iolat_latency_seconds_count{device="nvme0n1",op="read"}' &&
		eventually node_exporter_serves '^iolat_device_info{device="vda".*serial="db-wal"'
}

the_examples_set_thresholds() {
	eventually grep -x 1000000 /sys/block/vda/iolat/write_threshold_ns &&
		eventually grep -x 5000000 /sys/block/nvme0n1/iolat/write_threshold_ns &&
		modprobe zram && eventually grep -x 50000000 /sys/block/zram0/iolat/read_threshold_ns &&
		modprobe loop && eventually grep -x 0 /sys/block/loop0/iolat/enabled
}

the_service_records() {
	systemctl enable --now iolat-record && eventually iolat --from -1h nvme0n1 &&
		echo 0 >/sys/block/nvme0n1/iolat/read_threshold_ns &&
		systemd-run -u reader -p IOAccounting=yes \
			sh -c 'dd if=/dev/nvme0n1 of=/dev/null iflag=direct count=7; exec sleep 200' &&
		eventually sh -c 'iolat slow --from -1h | grep /system.slice/reader.service' &&
		iolat report -o /tmp/report.html && rm /tmp/report.html &&
		! runuser -u nobody -- iolat --from -1h
}

# The recorder gives a notice for each thing that its sandbox keeps it from seeing.
the_service_sees_processes_and_the_host() {
	eventually sh -c 'iolat -j --from -1h | grep -q "pressure.io.some_ns.*busy_ns"' &&
		! journalctl -u iolat-record --no-pager | grep -E 'processes.* missing|CPUs.* missing'
}

# This is "systemd-run --wait", which the guest cannot use, as it has no D-Bus.
run_as_service() {
	systemd-run -p Type=oneshot -u "$@"
}

# Neither job has a breakdown or a setting made for it, and both have ended when top looks.
# The second dd may be gone before the recorder sees it, and then has no cgroup.
the_recording_names_who_did_the_io() {
	run_as_service backup dd if=/dev/nvme0n1 of=/dev/null bs=1M count=32 iflag=direct &&
		run_as_service database sh -c 'dd if=/dev/zero of=/var/tmp/dump bs=1M count=32
			sync /var/tmp/dump && rm /var/tmp/dump' &&
		eventually sh -c 'iolat top --from -1h | grep " backup.service$"' &&
		eventually sh -c 'iolat top --from -1h --by process --op write | grep -w dd'
}

one_command_turns_it_off() {
	systemctl disable --now iolat && ! loaded && eventually test ! -L "$TEXTFILE" &&
		! systemctl is-active iolat-export.timer
}

core_reports_and_exports_alone() {
	systemctl enable --now iolat && systemctl is-active iolat-record && dpkg --purge iolat &&
		! systemctl is-active iolat-record && [ ! -e /var/lib/iolat ] && counts_reads &&
		eventually exported '^iolat_latency_seconds_count{device="vdb",op="read"} 25$' &&
		fails_saying 'install the package iolat$' iolat why &&
		! dpkg-query -Wf '${Depends}' iolat-core | grep -E 'sqlite|curses|libkmod|zlib'
}

purge_leaves_nothing() {
	rm /etc/udev/rules.d/90-iolat.rules /etc/modprobe.d/iolat.conf
	loaded && dpkg --purge iolat-core iolat-dkms && nothing_is_left && ! grep iolat /etc/passwd /etc/group
}

it_installs_from_a_git_clone() {
	cp -a /mnt/built/clone /root/iolat && cd /root/iolat &&
		with_kept_modules '*' make install-dkms install-tool && built_for 6.12 &&
		systemctl enable --now iolat && eventually exported '^iolat_up 1'
}

and_uninstalls() {
	systemctl disable --now iolat && eventually test ! -L "$TEXTFILE" && cd /root/iolat &&
		make uninstall-dkms uninstall && cd / && rm -r /root/iolat && nothing_is_left
}

step_second() {
	run_checks second it_loads_at_boot_on_the_new_kernel \
		node_exporter_serves_what_the_timer_writes the_examples_set_thresholds \
		the_service_records the_service_sees_processes_and_the_host \
		the_recording_names_who_did_the_io one_command_turns_it_off \
		core_reports_and_exports_alone purge_leaves_nothing it_installs_from_a_git_clone and_uninstalls
}
