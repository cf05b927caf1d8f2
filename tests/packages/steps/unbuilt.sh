# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A kernel upgrade to a kernel on which the module does not compile.

HOOK=/usr/lib/iolat/kernel-hook
PLANTED=/usr/src/iolat-$VERSION/module/main.c
NOT_BUILT='^iolat: WARNING: the module was not built for kernel 6\.12\.'

plant_an_error_for_new_kernels() {
	cat >>"$PLANTED" <<-END
		#include <linux/version.h>
		#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 12, 0)
		#error planted
		#endif
	END
}

the_packages_replace_the_release() {
	rm "${SETTINGS[@]}" && systemctl disable iolat-record &&
		with_kept_modules 6.1 install_packages /mnt/*.deb && built_for 6.1
}

# The hook runs twice: for the kernel, and then for its headers.
a_kernel_installs_though_the_build_fails() {
	local log

	plant_an_error_for_new_kernels &&
		install_packages linux-{image,headers}-6.12-cloud-amd64 | tee /tmp/output &&
		[ "$(grep -c "$NOT_BUILT" /tmp/output)" = 2 ] &&
		log=$(sed -n 's/^iolat: The log is //p' /tmp/output | uniq) &&
		grep 'error: #error planted' "$log" && dpkg_is_content &&
		[ -s "/boot/initrd.img-$(release 6.12)" ] && built_for 6.1
}

the_hook_names_missing_headers() {
	says 'Its headers are missing' $HOOK 9.9-none
}

the_package_configures_though_the_build_fails() {
	with_kept_modules 6.1 says "$NOT_BUILT" dpkg-reconfigure iolat-dkms |
		tee /tmp/output &&
		grep 'is installed for kernel 6\.1\.' /tmp/output && dpkg_is_content
}

the_hook_takes_the_verbs_of_kernel_install() {
	says 'is installed for kernel 6\.1\.' $HOOK add "$(release 6.1)" /boot/entry /boot/vmlinuz &&
		$HOOK remove "$(release 6.12)" /boot/entry 2>/tmp/output && [ ! -s /tmp/output ]
}

build_time() {
	stat -c %y /var/lib/dkms/iolat/"$VERSION"/6.1.*/*/module/iolat.ko*
}

only_a_replaced_kernel_is_built_again() {
	local before

	before=$(build_time) && $HOOK "$(release 6.1)" && [ "$(build_time)" = "$before" ] &&
		touch "/lib/modules/$(release 6.1)/build/Module.symvers" &&
		with_kept_modules 6.1 $HOOK "$(release 6.1)" && built_for 6.1 &&
		[ "$(build_time)" != "$before" ]
}

# The hook's second run, for the kernel's headers, finds the module built.
the_signing_log_survives_a_second_run() {
	local kernel log

	kernel=$(release 6.1) log=/var/log/iolat-signing-$kernel.log
	echo sign_file=/none >/etc/dkms/framework.conf.d/unsigned.conf &&
		dkms remove "iolat/$VERSION" -k "$kernel" &&
		with_kept_modules 6.1 says "$log says why" $HOOK "$kernel" &&
		rm /etc/dkms/framework.conf.d/unsigned.conf && grep /none "$log" && cp "$log" /tmp/first &&
		says "$log says why" $HOOK "$kernel" && cmp "$log" /tmp/first &&
		[ ! -e "/var/log/iolat-build-$kernel.log" ] &&
		dkms remove "iolat/$VERSION" -k "$kernel" &&
		with_kept_modules 6.1 $HOOK "$kernel" && built_for 6.1 && [ ! -e "$log" ]
}

the_hook_obeys_no_autoinstall() {
	touch /etc/dkms/no-autoinstall && says 'no-autoinstall exists' $HOOK "$(release 6.12)" &&
		rm /etc/dkms/no-autoinstall
}

step_plant() {
	run_checks plant the_packages_replace_the_release a_kernel_installs_though_the_build_fails \
		the_package_configures_though_the_build_fails the_hook_names_missing_headers \
		the_hook_takes_the_verbs_of_kernel_install only_a_replaced_kernel_is_built_again \
		the_signing_log_survives_a_second_run the_hook_obeys_no_autoinstall
}

it_boots_without_the_module() {
	uname -r | grep '^6\.12\.' && eventually systemctl is-failed iolat && ! loaded
}

the_tool_says_what_is_missing() {
	fails_saying 'not built for this kernel.*says why the build failed' iolat &&
		fails_saying 'not built for this kernel' iolat check
}

the_export_says_that_it_is_down() {
	eventually exported '^iolat_up 0'
}

step_unbuilt() {
	run_checks unbuilt it_boots_without_the_module the_tool_says_what_is_missing \
		the_export_says_that_it_is_down the_ready_made_module_loads
}
