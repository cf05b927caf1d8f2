# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Upgrading from the packages of the last release, on a host that is using them.

RECORDING=/var/lib/iolat/iolat.db
SETTINGS=(/etc/default/iolat /etc/modprobe.d/iolat.conf /etc/udev/rules.d/90-iolat.rules)

the_packages_build_the_module() {
	install_packages /mnt/*.deb && built_for 6.1 && iolat --version && keep_module 6.1 &&
		dpkg --purge iolat iolat-core iolat-dkms && nothing_is_left
}

set_up_the_release() {
	says ': installed' dkms status iolat &&
		cp /usr/share/doc/iolat/examples/modprobe.conf /etc/modprobe.d/iolat.conf &&
		cp /usr/share/doc/iolat/examples/90-iolat.rules /etc/udev/rules.d &&
		printf '%s\n' 'EXPORT_ARGS="--with size"' 'RECORD_ARGS="--keep 9d 1"' >/etc/default/iolat &&
		systemctl enable iolat iolat-record
}

the_released_packages_install() {
	install_packages /mnt/released/*.deb && set_up_the_release
}

step_install() {
	run_checks install the_packages_build_the_module the_released_packages_install
}

module_version() {
	cat /sys/module/iolat/version
}

# recorded COUNT: the recording holds that many reads.
recorded() {
	says "\"read\":\\{\"count\":$1," iolat -j -f $RECORDING vdb
}

the_release_counts_and_records() {
	eventually loaded && [ "$(module_version)" != "$VERSION" ] && udevadm settle &&
		eventually iolat -f $RECORDING vdb && iolat threshold --op write vdb 7ms &&
		cp -t /root "${SETTINGS[@]}" && counts_reads && eventually recorded '[1-9][0-9]*'
}

# upgrades_in_place COMMAND...
upgrades_in_place() {
	local old recorder

	old=$(module_version) recorder=$(systemctl show -P MainPID iolat-record)
	with_kept_modules 6.1 "$@" &&
		says "^iolat $VERSION$" iolat --version && [ "$(module_version)" = "$old" ] &&
		[ "$(systemctl show -P MainPID iolat-record)" = "$recorder" ] &&
		[ "$(modinfo -F version iolat)" = "$VERSION" ] &&
		[ ! -e "/var/lib/dkms/iolat/$old" ] && [ ! -e "/usr/src/iolat-$old" ]
}

# apt passes --auto-deconfigure too. It is needed since iolat-core breaks the released iolat.
the_upgrade_leaves_the_old_module_loaded() {
	upgrades_in_place dpkg --auto-deconfigure -i /mnt/*.deb && dpkg_is_content &&
		says ^iolat-core: dpkg -S /usr/bin/iolat
}

the_upgrade_keeps_the_settings() {
	local file

	for file in "${SETTINGS[@]}"; do
		cmp "$file" "/root/${file##*/}" || return
	done
	systemctl is-enabled iolat && systemctl is-enabled iolat-record &&
		systemctl is-active iolat-export.timer &&
		grep -x 7000000 /sys/block/vdb/iolat/write_threshold_ns
}

the_new_tool_works_with_the_old_module() {
	says '"read":\{"count":25,' iolat -j vdb && read_blocks 5 &&
		says '"read":\{"count":30,' iolat -j vdb && rm /run/iolat/iolat.prom &&
		systemctl start iolat-export && exported '^iolat_up 1' &&
		exported '^iolat_latency_seconds_count{device="vdb",op="read"} 30$' &&
		exported '^iolat_.*size.*device="vdb"'
}

the_new_recorder_has_committed() {
	[ -s $RECORDING-wal ] &&
		[ "/proc/$(systemctl show -P MainPID iolat-record)/exe" -ef /usr/bin/iolat-analyze ]
}

the_new_recorder_appends_to_the_recording() {
	eventually recorded 30 && systemctl try-restart iolat-record &&
		[ "$(systemctl show -P NeedDaemonReload iolat-record)" = no ] &&
		eventually the_new_recorder_has_committed &&
		says 'record .*--keep 9d' systemctl status --no-pager iolat-record &&
		sleep 3 && read_blocks 10 && eventually recorded 40
}

# The example's rule makes udev read the disk again, so the count is no longer exact.
a_restart_loads_the_new_module() {
	systemctl restart iolat && [ "$(module_version)" = "$VERSION" ] &&
		grep -x 128 /sys/module/iolat/parameters/max_memory_mb &&
		eventually grep -x 5000000 /sys/block/nvme0n1/iolat/write_threshold_ns &&
		counts_reads && eventually recorded '([6-9][0-9]|[0-9]{3,})'
}

step_upgrade() {
	run_checks upgrade the_release_counts_and_records the_upgrade_leaves_the_old_module_loaded \
		the_upgrade_keeps_the_settings the_new_tool_works_with_the_old_module \
		the_new_recorder_appends_to_the_recording a_restart_loads_the_new_module
}
