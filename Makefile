# SPDX-License-Identifier: GPL-2.0
# The module's own rules are in Kbuild.

KDIR ?= /lib/modules/$(shell uname -r)/build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g

all: module tool

include tool/tool.mk

# A kernel that was built with clang needs clang for its modules, at best of the same version.
kernel_clang = $(shell sed -n 's/^CONFIG_CLANG_VERSION=\(..*\)....$$/\1/p' $(KDIR)/.config)
LLVM ?= $(if $(kernel_clang),$(if $(shell command -v clang-$(kernel_clang)),-$(kernel_clang),1))

module: check-headers
	$(MAKE) -C $(KDIR) M=$(CURDIR) $(LLVM:%=LLVM=%) modules

check-headers:
	@test -e $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR):" \
		"install linux-headers-$$(uname -r), or set KDIR." >&2; exit 1; }

include deploy/install.mk

check:
	@scripts/test --quick

# "make test ONLY=counting KERNEL=6.1" runs some guest scenarios and nothing else.
# KERNEL can also be a folder that holds the unpacked packages of a kernel.
test:
	@scripts/test $(if $(ALL),--all) $(if $(SLOW),--slow) \
		$(if $(KERNEL),--kernel '$(KERNEL)') $(ONLY)

bench:
	@scripts/bench $(KERNEL)

soak:
	@scripts/soak $(or $(KERNEL),debug) $(or $(MINUTES),30) $(SEED)

test-packages:
	@tests/packages/run $(if $(SECURE_BOOT),--secure-boot)
	@tests/packages/run --rpm

# "make module-deb KERNEL=6.1.0-40-amd64 KEY=mok.key CERT=mok.der" packs a ready-made module.
module-deb:
	@scripts/module-deb $(if $(KERNEL),--kernel '$(KERNEL)') $(if $(KEY),--key '$(KEY)') \
		$(if $(CERT),--cert '$(CERT)') $(if $(filter file,$(origin KDIR)),,--headers '$(KDIR)')

demo lint deb rpm:
	@scripts/$@

clean:
	rm -rf build Module.symvers modules.order iolat.ko iolat.mod iolat.mod.c
	rm -f module/compat/detected.h
	find . -path ./.git -prune -o \( -name '*.o' -o -name '.*.cmd' \) -exec rm {} +

.PHONY: all module check-headers check test test-packages soak demo bench lint clean
.PHONY: deb module-deb rpm
