# SPDX-License-Identifier: GPL-2.0
# The tool and the DKMS module for RHEL and its relatives. "make rpm" builds them.
# The macros of systemd are not used, so that Debian's rpmbuild can read this file too.

%global core_units iolat-export.timer iolat-export.service iolat-textfile.service iolat.service
# systemd does not run while an image is made.
%global if_running [ ! -d /run/systemd/system ] ||
%global reload %{if_running} systemctl daemon-reload || :
%global hook %{_prefix}/lib/iolat/kernel-hook
%global hook_link %{_prefix}/lib/kernel/install.d/41-iolat.install

Name: iolat
Version: 0.3.0
Release: 1%{?dist}
Summary: Always-on block I/O latency histograms
License: GPL-2.0-only AND GPL-2.0-only WITH Linux-syscall-note
Source: iolat-%{version}.tar.gz
BuildRequires: gcc make pkgconf-pkg-config
BuildRequires: pkgconfig(libnl-genl-3.0) pkgconfig(json-c) pkgconfig(libudev) pkgconfig(libkmod)
BuildRequires: pkgconfig(ncursesw) pkgconfig(sqlite3) pkgconfig(zlib)
Requires: iolat-core = %{version}-%{release}
Suggests: fio

%description
iolat counts every block I/O into latency histograms, at a cost low enough to
leave running on production hosts.

This package adds the commands that record, diagnose and draw them to
iolat-core. It also has the recording service, the manual, alert rules and a
Grafana dashboard. Nothing is started until iolat.service is enabled.

%package core
Summary: Always-on block I/O latency histograms - reporter and export
Requires: kmod
Requires(post): systemd
Recommends: iolat-dkms
Conflicts: iolat < 0.3.0

%description core
This package has iolat's live reports, its settings and the export for
Prometheus, with its systemd units. Nothing is started until iolat.service is
enabled.

%package dkms
Summary: Always-on block I/O latency histograms - kernel module
BuildArch: noarch
Requires: dkms
Requires(preun): dkms
Recommends: (iolat or iolat-core) openssl

%description dkms
This package has the source of iolat's kernel module, which DKMS builds for each
kernel whose kernel-devel is installed. A build that fails does not stop the
installation of a kernel. Installing this package does not load the module.

%prep
%setup -q

%build
%set_build_flags
%make_build tool

%install
make install-tool install-dkms DESTDIR=%{buildroot} PREFIX=%{_prefix} HOOK_LINKS=%{hook_link}
install -m 644 -t %{buildroot}%{_datadir}/doc/iolat README.md docs/*.md docs/*.svg

# Neither installing nor upgrading loads or unloads the module.
%post core
systemd-sysusers %{_prefix}/lib/sysusers.d/iolat.conf
%{reload}

%preun core
[ "$1" = 0 ] || exit 0
systemctl --no-reload disable %{core_units} || :
%{if_running} systemctl stop %{core_units} || :

%postun core
%{reload}

%post
%{reload}

%preun
[ "$1" = 0 ] || exit 0
systemctl --no-reload disable iolat-record.service || :
%{if_running} systemctl stop iolat-record.service || :

%postun
%{reload}

# An upgrade removes the old package last, so the build waits for the end of the transaction.
%posttrans dkms
%{hook}

# kernel-devel can be installed after its kernel, and runs no hook of its own.
%transfiletriggerin dkms -- /usr/src/kernels
cat >/dev/null
%{hook}

%preun dkms
[ -z "$(dkms status -m iolat -v %{version})" ] || dkms remove -m iolat -v %{version} --all || :

%postun dkms
[ "$1" != 0 ] || rm -f /var/log/iolat-build-*.log /var/log/iolat-signing-*.log

%files
%license LICENSE LICENSES/*
%doc %{_datadir}/doc/iolat
%{_bindir}/iolat-analyze
%{_includedir}/iolat*.h
%{_mandir}/man1/iolat-analyze.1*
%{_datadir}/iolat
%{_prefix}/lib/systemd/system/iolat-record.service

%files core
%license LICENSE LICENSES/*
%{_bindir}/iolat
%{_mandir}/man1/iolat.1*
%{_datadir}/bash-completion/completions/iolat
%{_prefix}/lib/systemd/system/iolat.service
%{_prefix}/lib/systemd/system/iolat-export.*
%{_prefix}/lib/systemd/system/iolat-textfile.service
%{_prefix}/lib/sysusers.d/iolat.conf

%files dkms
%license LICENSE LICENSES/*
/usr/src/iolat-%{version}
%{_prefix}/lib/iolat
%{hook_link}
