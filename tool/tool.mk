# SPDX-License-Identifier: GPL-2.0
# The tool and its unit tests. Included from the top Makefile.

TOOL_PACKAGES := libnl-genl-3.0 json-c libudev sqlite3
TOOL_SOURCES := $(wildcard tool/*.c tool/*/*.c)
TOOL_FLAGS = -std=gnu11 -D_GNU_SOURCE -DIOLAT_VERSION='"$(file <VERSION)"' -Itool -Iuapi \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(TOOL_PACKAGES))) \
	-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wno-unused-parameter
TOOL_LIBS = $(shell pkg-config --libs $(TOOL_PACKAGES)) -lm -pthread

tool: build/iolat

check-libraries:
	@pkg-config --exists $(TOOL_PACKAGES) || { echo "The tool needs pkgconf," \
		"libnl-genl-3-dev, libjson-c-dev, libudev-dev and libsqlite3-dev;" \
		"'scripts/deps tool' installs them." >&2; exit 1; }

build/iolat: $(TOOL_SOURCES:%.c=build/obj/%.o)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

build/obj/%.o: %.c VERSION tool/tool.mk | check-libraries
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

SANITIZE := -g -O1 -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_SOURCES := $(wildcard tests/tool/*.c) $(filter-out tool/main.c,$(TOOL_SOURCES))

build/unit-tests: $(UNIT_SOURCES:%.c=build/sanitized/%.o)
	$(CC) $(SANITIZE) -o $@ $^ $(TOOL_LIBS) -lcmocka

build/sanitized/%.o: %.c VERSION tool/tool.mk | check-libraries
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

print-tool-flags:
	@echo $(TOOL_FLAGS)

-include $(TOOL_SOURCES:%.c=build/obj/%.d) $(UNIT_SOURCES:%.c=build/sanitized/%.d)

.PHONY: tool check-libraries print-tool-flags
