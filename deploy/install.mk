# SPDX-License-Identifier: GPL-2.0
# Installing and uninstalling. Included from the top Makefile.

UNITDIR ?= $(PREFIX)/lib/systemd/system
DOCDIR ?= $(PREFIX)/share/doc/iolat
RELEASE = $(shell sed -n 's/.*UTS_RELEASE "\(.*\)"/\1/p' $(KDIR)/include/generated/utsrelease.h)

UNITS := $(wildcard deploy/systemd/*.service deploy/systemd/*.timer)
EXAMPLES := $(wildcard deploy/examples/* deploy/grafana/* deploy/prometheus/*)

# $(call each_file,COMMAND): COMMAND(file, where it goes, mode) for all but the module.
define each_file
$(call $1,build/iolat,$(PREFIX)/bin/iolat,755)
$(call $1,docs/iolat.1,$(PREFIX)/share/man/man1/iolat.1,644)
$(call $1,deploy/iolat.bash,$(PREFIX)/share/bash-completion/completions/iolat,644)
$(call $1,deploy/systemd/sysusers.conf,$(PREFIX)/lib/sysusers.d/iolat.conf,644)
$(call $1,uapi/iolat.yaml,$(PREFIX)/share/iolat/iolat.yaml,644)
$(foreach f,$(wildcard uapi/*.h),$(call $1,$f,$(PREFIX)/include/$(notdir $f),644))
$(foreach f,$(UNITS),$(call $1,$f,$(UNITDIR)/$(notdir $f),644))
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

install-tool: tool
	$(call each_file,put)
	$(call with_systemd,systemd-sysusers $(PREFIX)/lib/sysusers.d/iolat.conf)
	$(call with_systemd,systemctl daemon-reload)

uninstall: uninstall-module uninstall-tool

# For every kernel that it was installed for. What DKMS built is elsewhere.
uninstall-module:
	for module in "$(DESTDIR)"/lib/modules/*/updates/iolat.ko*; do \
		[ -e "$$module" ] || continue; \
		rm "$$module" $(if $(DESTDIR),,&& depmod "$$(echo "$$module" | cut -d/ -f4)") || exit; \
	done

uninstall-tool:
	$(call each_file,take)
	for folder in "$(DESTDIR)$(DOCDIR)"/examples "$(DESTDIR)$(DOCDIR)" \
		"$(DESTDIR)$(PREFIX)/share/iolat"; do [ ! -d "$$folder" ] || rmdir "$$folder"; done
	$(call with_systemd,systemctl daemon-reload)

.PHONY: install install-module install-tool uninstall uninstall-module uninstall-tool
