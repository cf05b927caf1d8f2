# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The package with a ready-made module, for hosts with no compiler.

FLEET_KEY=/mnt/built/fleet

# make_key NAME: as docs/install.md does.
make_key() {
	openssl req -new -x509 -newkey rsa:2048 -nodes -days 36500 -subj "/CN=iolat ${1##*/}" \
		-keyout "$1.key" -outform DER -out "$1.der"
}

module_deb() {
	make -s -C /mnt/built/clone module-deb "$@"
}

the_repository_clones() {
	git config --global safe.directory '*' && git clone file:///mnt/repository /mnt/built/clone
}

bad_input_is_named() {
	local kernel key=KEY=$FLEET_KEY.key cert=CERT=$FLEET_KEY.der

	kernel=KERNEL=$(release 6.12)
	make_key $FLEET_KEY && make_key /tmp/other &&
		fails_saying 'name the kernel' module_deb &&
		fails_saying 'install linux-headers-9.9-none' module_deb KERNEL=9.9-none &&
		fails_saying 'are those of 6\.1\..*, not of 6\.12\.' \
			module_deb "$kernel" KDIR="/lib/modules/$(release 6.1)/build" &&
		fails_saying 'both KEY and CERT' module_deb "$kernel" "$key" &&
		fails_saying 'cannot read the key /none' module_deb "$kernel" KEY=/none "$cert" &&
		fails_saying 'cannot read the certificate /none' module_deb "$kernel" "$key" CERT=/none &&
		fails_saying 'must be the private key' module_deb "$kernel" KEY=/tmp/other.key "$cert" &&
		[ ! -e /mnt/built/clone/build/module-deb ]
}

one_command_builds_a_signed_package() {
	local package

	package=$(module_deb KERNEL="$(release 6.12)" KEY=$FLEET_KEY.key CERT=$FLEET_KEY.der) &&
		cp "$package" /mnt/built/ready-made.deb && dpkg-deb -x "$package" /tmp/unpacked &&
		says '^iolat fleet$' modinfo -F signer /tmp/unpacked/lib/modules/6.12.*/updates/iolat.ko &&
		rm -r /tmp/unpacked
}

it_replaces_the_dkms_package() {
	install_packages /mnt/built/ready-made.deb && ! find /etc/kernel -name '*iolat*' | grep . &&
		dpkg --purge iolat iolat-core iolat-dkms "iolat-modules-$(release 6.12)" && nothing_is_left
}

# apt may follow the recommendations here, and none of them may lead to a compiler.
it_installs_with_no_compiler() {
	apt-get -qy -o Dpkg::Use-Pty=0 purge dkms make gcc gcc-12 &&
		! type -P cc gcc make dkms &&
		apt-get -qy -o Dpkg::Use-Pty=0 install /mnt/iolat{,-core}_*.deb /mnt/built/ready-made.deb &&
		! type -P cc gcc make dkms &&
		says /updates/iolat.ko modinfo -k "$(release 6.12)" -n iolat
}

step_pack() {
	run_checks pack the_repository_clones bad_input_is_named one_command_builds_a_signed_package
}

step_bare() {
	run_checks bare it_replaces_the_dkms_package it_installs_with_no_compiler
}

the_ready_made_module_loads() {
	dpkg --purge iolat-dkms && dpkg -i /mnt/built/ready-made.deb &&
		systemctl restart iolat && counts_reads && systemctl start iolat-export &&
		exported '^iolat_up 1'
}
