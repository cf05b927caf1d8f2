# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Unpack packages of any Debian release into a folder. Nothing is installed and
# root is not needed: apt runs on a state of its own, with the host's mirrors.

# mirror LABEL: where the host gets the archive of that label.
mirror() {
	local uris

	# shellcheck disable=SC2016
	uris=$(apt-get indextargets --format '$(REPO_URI)' "Label: $1")
	[ -n "$uris" ] || die "apt knows no $1 mirror; add one and run 'apt-get update'"
	echo "${uris%%$'\n'*}"
}

# use_suites STATE ARCHITECTURE SUITE...: point apt-get at these suites alone.
# The first is preferred.
use_suites() {
	local state=$1 architecture=$2 suite label sources=
	shift 2

	unset APT_CONFIG
	for suite; do
		label=Debian
		[[ $suite != *-security ]] || label=Debian-Security
		sources+="deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]"
		sources+=" $(mirror $label) $suite main"$'\n'
	done
	mkdir -p "$state/lists/partial"
	echo "$sources" >"$state/sources.list"
	cat >"$state/apt.conf" <<-END
		Dir::Etc::SourceList "$state/sources.list";
		Dir::Etc::SourceParts "/dev/null";
		Dir::State "$state";
		Dir::State::status "/dev/null";
		Dir::Cache "$state";
		APT::Architecture "$architecture";
		APT::Architectures { "$architecture"; };
		APT::Default-Release "$1";
		APT::Install-Recommends "false";
		APT::Sandbox::User "$(id -un)";
		Acquire::Languages "none";
	END
	export APT_CONFIG=$state/apt.conf
	apt-get -qq update
}

# closure PACKAGE...: the packages and all they depend on, as NAME=VERSION.
closure() {
	apt-get -s install "$@" | sed -n 's/^Inst \([^ ]*\) (\([^ ]*\) .*/\1=\2/p'
}

# unpack FOLDER PACKAGE...
unpack() {
	local root=$1 debs
	shift

	debs=$(mktemp -d "$CACHE/debs.XXXXXX")
	(cd "$debs" && apt-get -qq download "$@")
	mkdir -p "$root/usr/"{bin,sbin,lib,lib64}
	ln -sft "$root" usr/{bin,sbin,lib,lib64}
	for deb in "$debs"/*.deb; do
		dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$root"
	done
	rm -r "$debs"
}
