# make            the program, in build/
# make test       the tests, under AddressSanitizer and UndefinedBehaviorSanitizer
# make lint       formatting, linters and type checks
# Each file in mk/ adds the targets of one part; docs/development.md lists them all.

BUILD ?= build
# Dependency files name their targets, so one folder must always be spelt one way.
override BUILD := $(BUILD:$(CURDIR)/%=%)
CFLAGS ?= -O2 -g -flto=auto
PKG_CONFIG ?= pkg-config
VERSION := $(shell sed -n 's/.*LM_VERSION "\(.*\)"/\1/p' src/base/version.h)

PACKAGES := sqlite3 zlib libdeflate libzstd libarchive libisal yaml-0.1 libmd jansson expat libedit libdw \
	libpcre2-8
ifneq ($(MAKECMDGOALS),clean)
$(if $(shell $(PKG_CONFIG) --print-errors --exists $(PACKAGES) || echo missing),\
	$(error A library is missing; on Debian, scripts/setup installs them all))
endif

# Errors only with WERROR=1, as in CI: a newer compiler's new warning must not stop a user's build.
FATAL_WARNINGS := $(if $(WERROR),-Werror)
WARNINGS := -Wall -Wextra $(FATAL_WARNINGS) -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wundef -Wvla -Wno-missing-field-initializers
LM_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -Iinclude \
	$(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I $(PACKAGES)))
LM_CFLAGS := -std=c11 -pthread $(WARNINGS)
LM_LIBS := -pthread -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -liberty -lm

SOURCES := $(sort $(shell find src -name '*.c'))
ENGINE := $(filter-out src/cli/main.c,$(SOURCES)) embedded.c
EMBEDDED := $(sort $(shell find detectors sql guide -type f 2>/dev/null) \
	docs/detectors.md docs/sql.md docs/why.md schema/report.schema.json src/report/benchmark_data.schema.json)

.PHONY: all clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/lagmap

# $(call variant,DIRECTORY,FLAGS[,COMPILER]): the engine and the program, compiled one way.
define variant
$1/obj/%.o: %.c
	@mkdir -p $$(@D)
	$(or $3,$$(CC)) $$(LM_CPPFLAGS) $$(CPPFLAGS) $$(LM_CFLAGS) $2 -MMD -MP -c $$< -o $$@
$1/obj/embedded.o: $$(BUILD)/embedded.c
	@mkdir -p $$(@D)
	$(or $3,$$(CC)) $$(LM_CPPFLAGS) $$(LM_CFLAGS) $2 -c $$< -o $$@
$1/engine.a: $$(ENGINE:%.c=$1/obj/%.o)
	@rm -f $$@
	@$$(AR) qcs $$@ $$^
$1/lagmap: $1/obj/src/cli/main.o $1/engine.a
	$(or $3,$$(CC)) $2 $$(LDFLAGS) $$^ $$(LM_LIBS) -o $$@
-include $$(shell find $1/obj -name '*.d' 2>/dev/null)
endef

$(eval $(call variant,$(BUILD),$$(CFLAGS)))

$(BUILD)/embedded.c: scripts/embed $(EMBEDDED) $(BUILD)/embedded.list
	scripts/embed $(EMBEDDED) >$@

# Rewritten only when the list changes, so that removing a file rebuilds too.
$(BUILD)/embedded.list: FORCE
	@mkdir -p $(@D)
	@list='$(EMBEDDED:$(BUILD)/%=%)'; echo "$$list" | cmp -s - $@ || echo "$$list" >$@

# $(call tested,FOLDER): not empty unless TESTS leaves out all the tests in FOLDER.
tested = $(shell find $1 -path '*$(TESTS)*' -print -quit)

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
