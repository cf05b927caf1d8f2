# SPDX-License-Identifier: GPL-2.0
# Installing and uninstalling. Included from the top Makefile.

UNITDIR ?= $(PREFIX)/lib/systemd/system
DOCDIR ?= $(PREFIX)/share/doc/iolat
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)

RECORD_UNIT := deploy/systemd/iolat-record.service
CORE_UNITS := $(filter-out $(RECORD_UNIT),$(wildcard deploy/systemd/iolat*))
EXAMPLES := $(wildcard deploy/examples/* deploy/grafana/* deploy/prometheus/*)

DKMS_DIR := /usr/src/iolat-$(file <VERSION)
DKMS_FILES = dkms.conf Kbuild VERSION module/compat/detect.sh \
	$(filter-out %/detected.h,$(wildcard uapi/*.h module/*.[ch] module/*/*.[ch]))
HOOK = $(PREFIX)/lib/iolat/kernel-hook
# Debian's kernel and header packages run the first two, and kernel-install runs the third.
HOOK_LINKS ?= /etc/kernel/postinst.d/iolat /etc/kernel/header_postinst.d/iolat \
	/etc/kernel/install.d/41-iolat.install

# $(call core_files,COMMAND): COMMAND(file, where it goes, mode) for the reporter and the export.
define core_files
$(call $1,build/iolat,$(PREFIX)/bin/iolat,755)
$(call $1,docs/iolat.1,$(PREFIX)/share/man/man1/iolat.1,644)
$(call $1,deploy/iolat.bash,$(PREFIX)/share/bash-completion/completions/iolat,644)
$(call $1,deploy/systemd/sysusers.conf,$(PREFIX)/lib/sysusers.d/iolat.conf,644)
$(foreach f,$(CORE_UNITS),$(call $1,$f,$(UNITDIR)/$(notdir $f),644))
endef

# Likewise for the rest of the tool.
define analyze_files
$(call $1,build/iolat-analyze,$(PREFIX)/bin/iolat-analyze,755)
$(call $1,docs/iolat.1,$(PREFIX)/share/man/man1/iolat-analyze.1,644)
$(call $1,$(RECORD_UNIT),$(UNITDIR)/$(notdir $(RECORD_UNIT)),644)
$(call $1,uapi/iolat.yaml,$(PREFIX)/share/iolat/iolat.yaml,644)
$(foreach f,$(wildcard uapi/*.h),$(call $1,$f,$(PREFIX)/include/$(notdir $f),644))
$(foreach f,$(EXAMPLES),$(call $1,$f,$(DOCDIR)/examples/$(notdir $f),644))
endef

define put
install -D -m $3 $1 "$(DESTDIR)$2"

endef

define take
rm -f "$(DESTDIR)$2"

endef

# Only on the host itself, and only where systemd runs.
with_systemd = $(if $(DESTDIR),,$(if $(wildcard /run/systemd/system),$1))

install: install-module install-tool

install-module: module
	$(MAKE) -C $(KDIR) M=$(CURDIR) INSTALL_MOD_DIR=updates DEPMOD=true \
		MODLIB='$(DESTDIR)/lib/modules/$(RELEASE)' modules_install
	$(if $(DESTDIR),,depmod $(RELEASE))

install-tool: install-core install-analyze

install-core: build/iolat
	$(call core_files,put)
	$(call with_systemd,systemd-sysusers $(PREFIX)/lib/sysusers.d/iolat.conf)
	$(call with_systemd,systemctl daemon-reload)

install-analyze: build/iolat-analyze
	$(call analyze_files,put)
	$(call with_systemd,systemctl daemon-reload)

# The hook never fails, so the last line makes this target fail if it built nothing.
install-dkms: uninstall-dkms
	install -d "$(DESTDIR)$(DKMS_DIR)"
	@tar -c $(DKMS_FILES) --mode=u=rw,go=r | tar -xp --no-same-owner -C "$(DESTDIR)$(DKMS_DIR)"
	chmod -R a+rX "$(DESTDIR)$(DKMS_DIR)"
	$(call put,deploy/kernel-hook,$(HOOK),755)
	for link in $(HOOK_LINKS); do \
		install -d "$(DESTDIR)$${link%/*}" && ln -s $(HOOK) "$(DESTDIR)$$link" || exit; \
	done
	$(if $(DESTDIR),,$(HOOK) && dkms status iolat | grep ': installed')

# Every version goes, as DKMS would go on building an older one for each new kernel.
uninstall-dkms:
ifeq ($(DESTDIR),)
	$(if $(filter /usr/src/iolat-%,$(CURDIR)),$(error DKMS needs $(CURDIR); move this checkout))
	$(if $(wildcard /usr/share/*/iolat-dkms),$(error Remove the package iolat-dkms instead))
	@command -v dkms >/dev/null || { echo "DKMS is not installed: install dkms." >&2; exit 1; }
	for version in $$(dkms status iolat | sed -n 's|^iolat[/,] *\([^,:]*\).*|\1|p' | sort -u); do \
		dkms remove --all iolat/$$version && rm -rf /usr/src/iolat-$$version || exit; \
	done
endif
	rm -rf "$(DESTDIR)$(DKMS_DIR)" "$(DESTDIR)"/var/log/iolat-build-*.log \
		"$(DESTDIR)"/var/log/iolat-signing-*.log
	$(foreach f,$(HOOK) $(HOOK_LINKS),$(call take,,$f))
	[ ! -d "$(DESTDIR)$(dir $(HOOK))" ] || rmdir "$(DESTDIR)$(dir $(HOOK))"

uninstall: uninstall-module uninstall-tool

# For every kernel that it was installed for. What DKMS built is elsewhere.
uninstall-module:
	for module in "$(DESTDIR)"/lib/modules/*/updates/iolat.ko*; do \
		[ -e "$$module" ] || continue; \
		rm "$$module" $(if $(DESTDIR),,&& depmod "$$(echo "$$module" | cut -d/ -f4)") || exit; \
	done

uninstall-tool:
	$(call core_files,take)
	$(call analyze_files,take)
	for folder in "$(DESTDIR)$(DOCDIR)"/examples "$(DESTDIR)$(DOCDIR)" \
		"$(DESTDIR)$(PREFIX)/share/iolat"; do [ ! -d "$$folder" ] || rmdir "$$folder"; done
	$(call with_systemd,systemctl daemon-reload)

.PHONY: install install-module install-tool install-core install-analyze install-dkms \
	uninstall uninstall-module uninstall-tool uninstall-dkms
