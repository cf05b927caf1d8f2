# SPDX-License-Identifier: GPL-2.0
# The tool and its unit tests. Included from the top Makefile.

CORE_PACKAGES := libnl-genl-3.0 json-c libudev
TOOL_PACKAGES := $(CORE_PACKAGES) sqlite3 zlib ncursesw libkmod
# These leave out the main() of each program.
CORE_SOURCES := $(filter-out %/main.c,$(wildcard tool/core/*/*.c))
TOOL_SOURCES := $(filter-out %/main.c,$(wildcard tool/*/*/*.c))
REPORTER_SOURCES := $(CORE_SOURCES) tool/core/cmd/main.c
ANALYZER_SOURCES := $(TOOL_SOURCES) tool/analyze/cmd/main.c

# A file of core/ is compiled without the headers of analyze/, and needs only its own libraries.
in_core = $(if $(filter tool/core/%,$<),$1,$2)
TOOL_FLAGS = -std=gnu11 -D_GNU_SOURCE -DIOLAT_VERSION='"$(file <VERSION)"' -Iuapi \
	-Itool/core $(call in_core,,-Itool/analyze) $(patsubst -I%,-isystem %,$(shell \
	pkg-config --cflags $(call in_core,$(CORE_PACKAGES),$(TOOL_PACKAGES)))) \
	-Wall -Wextra -Wshadow -Wformat=2 -Wmissing-prototypes -Wno-unused-parameter \
	-Wno-missing-field-initializers
# A program with no object of analyze/ is linked with the libraries of core/ alone.
CORE_LIBS = $(shell pkg-config --libs $(CORE_PACKAGES)) -lm
TOOL_LIBS = $(shell pkg-config --libs $(TOOL_PACKAGES)) -lm -pthread
LINKED = -o $@ $^ $(if $(findstring tool/analyze/,$^),$(TOOL_LIBS),$(CORE_LIBS))

tool: build/iolat build/iolat-analyze

check-core-libraries:
	@pkg-config --exists $(CORE_PACKAGES) || { echo "The tool needs pkgconf," \
		"libnl-genl-3-dev, libjson-c-dev and libudev-dev;" \
		"'scripts/deps tool' installs them." >&2; exit 1; }

check-libraries: check-core-libraries
	@pkg-config --exists $(TOOL_PACKAGES) || { echo "iolat-analyze needs libsqlite3-dev," \
		"zlib1g-dev, libncurses-dev and libkmod-dev;" \
		"'scripts/deps tool' installs them." >&2; exit 1; }

$(patsubst %.c,build/obj/%.o,$(wildcard tool/analyze/*/*.c)): | check-libraries

build/iolat: $(REPORTER_SOURCES:%.c=build/obj/%.o)
build/iolat-analyze: $(ANALYZER_SOURCES:%.c=build/obj/%.o)
build/generate: build/obj/tests/recordings/generate.o $(TOOL_SOURCES:%.c=build/obj/%.o)
build/simulate: $(patsubst %.c,build/obj/%.o,$(wildcard tests/simulator/*.c) $(TOOL_SOURCES))
$(addprefix build/,iolat iolat-analyze generate simulate):
	$(CC) $(CFLAGS) $(LDFLAGS) $(LINKED)

build/obj/%.o: %.c VERSION tool/tool.mk | check-core-libraries
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# The report's page, with its style and its scripts in place of the lines that name them.
# Every script is strict.
build/page.html: $(wildcard tool/analyze/page/*.html tool/analyze/page/*.css tool/analyze/page/*.js)
	@mkdir -p $(@D)
	awk -F'"' '/^<(link rel="stylesheet" href|script src)=/ { \
		tag = /^<link/ ? "style" : "script"; file = "tool/analyze/page/" $$(NF - 1); print "<" tag ">"; \
		if (tag == "script") print "\"use strict\";"; \
		while ((getline line <file) > 0) print line; print "</" tag ">"; next } 1' \
		tool/analyze/page/page.html >$@

build/obj/tool/analyze/view/page.o build/sanitized/tool/analyze/view/page.o: build/page.html

SANITIZE := -g -O1 -Werror -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_SOURCES := $(filter-out %/reporter.c,$(wildcard tests/tool/*.c tests/tool/core/*.c)) \
	$(TOOL_SOURCES)
REPORTER_TEST_SOURCES := $(patsubst %,tests/tool/%.c,main reporter run fake samples) \
	$(wildcard tests/tool/core/*.c) $(CORE_SOURCES)
FAKE_SOURCES := tests/terminal/host.c tests/tool/fake.c tests/tool/samples.c $(TOOL_SOURCES)

build/sanitized/tests/tool/core/%.o: TOOL_FLAGS += -Itests/tool

build/reporter-tests: $(REPORTER_TEST_SOURCES:%.c=build/sanitized/%.o)
build/unit-tests: $(UNIT_SOURCES:%.c=build/sanitized/%.o)
build/fake-iolat: $(FAKE_SOURCES:%.c=build/sanitized/%.o)
build/sanitized/iolat: $(REPORTER_SOURCES:%.c=build/sanitized/%.o) | build/sanitized/iolat-analyze
build/sanitized/iolat-analyze: $(ANALYZER_SOURCES:%.c=build/sanitized/%.o)
$(addprefix build/,reporter-tests unit-tests fake-iolat sanitized/iolat sanitized/iolat-analyze):
	$(CC) $(SANITIZE) $(LINKED) $(if $(filter %-tests,$@),-lcmocka)

build/sanitized/%.o: %.c VERSION tool/tool.mk | check-libraries
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(SANITIZE) -MMD -MP -c -o $@ $<

FUZZ := -g -O1 -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
	-Wno-missing-prototypes
FUZZ_SOURCES := tests/fuzz/fuzz.c $(filter-out $(wildcard tool/*/cmd/* tool/*/view/* \
	tool/*/watch/*),$(TOOL_SOURCES))

build/fuzz/fuzz: $(FUZZ_SOURCES:%.c=build/fuzz/%.o)
	clang-14 $(FUZZ) $(LINKED)

build/fuzz/%.o: %.c VERSION tool/tool.mk | check-libraries
	@mkdir -p $(@D)
	clang-14 $(TOOL_FLAGS) $(FUZZ) -MMD -MP -c -o $@ $<

print-tool-flags:
	@echo $(TOOL_FLAGS)

-include $(wildcard $(addsuffix /*.d,$(addprefix build/*/,tool/*/* tests/* tests/*/*)))

.PHONY: tool check-core-libraries check-libraries print-tool-flags
