# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The RPM packages under the real rpm: first where systemd does not run, as while an image is made,
# and then on a host that is using the packages of the last release.

# rpm exits with 0 after most scriptlets that fail, and only warns.
rpm_cleanly() {
	local output status=0

	output=$(rpm "$@" 2>&1) || status=$?
	echo "$output"
	[ $status = 0 ] && ! grep -qiE 'warning|error|fail|not (been )?(booted|found)' <<<"$output"
}

erase_all() {
	rpm_cleanly -e iolat iolat-core iolat-dkms
}

rpm_can_run() {
	install_packages rpm libnl-genl-3-200 libjson-c5 libsqlite3-0 libncursesw6 &&
		rpm_cleanly -i /mnt/stand-ins/debian.rpm
}

the_rpms_build_the_module_and_make_the_user() {
	fails_saying 'iolat-core = .* is needed' rpm -i /mnt/iolat-"$VERSION"-*.rpm &&
		rpm_cleanly -i /mnt/*.rpm && built_for 6.1 && keep_module 6.1 && id iolat &&
		rpm -V iolat iolat-core iolat-dkms && ! systemctl is-enabled iolat
}

# The old package's scriptlets run after the new one's, and remove the build of this very version.
a_package_of_the_same_version_keeps_the_module_and_the_units() {
	systemctl enable iolat iolat-record &&
		with_kept_modules 6.1 rpm_cleanly --reinstall /mnt/*.rpm && built_for 6.1 &&
		systemctl is-enabled iolat && systemctl is-enabled iolat-record
}

kernel_devel_starts_a_build() {
	dkms remove --all "iolat/$VERSION" &&
		with_kept_modules 6.1 rpm_cleanly -i /mnt/stand-ins/kernel-devel.rpm && built_for 6.1 &&
		rpm_cleanly -e kernel-devel
}

a_failed_build_fails_no_transaction() {
	dkms remove --all "iolat/$VERSION" &&
		echo 'MAKE[0]=false' >"/etc/dkms/iolat-$VERSION.conf" &&
		says 'WARNING: the module was not built' rpm --reinstall /mnt/iolat-dkms-*.rpm &&
		rm "/etc/dkms/iolat-$VERSION.conf" && [ -s "/var/log/iolat-build-$(release 6.1).log" ]
}

erasing_leaves_nothing_without_systemd() {
	erase_all && nothing_is_left
}

# The released scriptlets make the user again.
the_released_rpms_install() {
	userdel iolat && rpm_cleanly -i /mnt/released/*.rpm && set_up_the_release
}

step_offline() {
	run_checks offline rpm_can_run the_rpms_build_the_module_and_make_the_user \
		a_package_of_the_same_version_keeps_the_module_and_the_units kernel_devel_starts_a_build \
		a_failed_build_fails_no_transaction erasing_leaves_nothing_without_systemd \
		the_released_rpms_install
}

the_rpm_upgrade_leaves_the_old_module_loaded() {
	upgrades_in_place rpm_cleanly -U /mnt/*.rpm && says ^iolat-core- rpm -qf /usr/bin/iolat
}

erasing_the_analyzer_stops_only_the_recorder() {
	systemctl is-active iolat-record && rpm_cleanly -e iolat && ! systemctl is-active iolat-record &&
		systemctl is-active iolat iolat-export.timer && counts_reads
}

erasing_the_rest_unloads_and_leaves_only_the_recording() {
	loaded && rpm_cleanly -e iolat-core iolat-dkms && [ -s "$RECORDING" ] && id iolat &&
		! systemctl list-units --all --no-legend 'iolat*' | grep . &&
		rm -r "${RECORDING%/*}" "${SETTINGS[@]}" /root/*iolat* && nothing_is_left
}

the_rpms_install_on_a_running_host() {
	userdel iolat && with_kept_modules 6.1 rpm_cleanly -i /mnt/*.rpm && built_for 6.1
}

the_units_start_and_record() {
	systemctl enable --now iolat iolat-record && eventually exported '^iolat_up 1' &&
		eventually iolat -f "$RECORDING" vdb && counts_reads && eventually recorded '[1-9][0-9]*'
}

step_running() {
	run_checks running the_release_counts_and_records the_rpm_upgrade_leaves_the_old_module_loaded \
		the_upgrade_keeps_the_settings the_new_tool_works_with_the_old_module \
		the_new_recorder_appends_to_the_recording a_restart_loads_the_new_module \
		erasing_the_analyzer_stops_only_the_recorder \
		erasing_the_rest_unloads_and_leaves_only_the_recording the_rpms_install_on_a_running_host \
		installing_loads_nothing the_units_start_and_record
}
