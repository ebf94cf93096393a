# liblagmap. Each of these folders can build it, in its own way:
#   $(BUILD)                         as it is installed
#   $(BUILD)/checked, $(BUILD)/tsan  under AddressSanitizer and UBSan, and under ThreadSanitizer
#   $(BUILD)/aarch64, $(BUILD)/arm   cross-compiled
# In each, the targets are:
#   liblagmap.a, liblagmap.so
#   sdk-obj/PATH.o  PATH.c, compiled as a part of the library is
#   with-sdk/PATH   the program PATH.c, linked with the library's objects, hidden symbols included.
#                   Further objects may be added as prerequisites, and libraries in LDLIBS.

SDK_SHARED_SOURCES := $(shell grep ^src sdk/borrowed.txt)
SDK_SOURCES := $(sort $(wildcard sdk/*.c sdk/rt/*.c sdk/android/*.c)) $(SDK_SHARED_SOURCES)
SDK_CPPFLAGS := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -Isrc -Isdk -Iinclude -Iinclude/lagmap \
	-DTRACE_ON -DLAGMAP_LIBRARY
# No link-time optimisation: the archive must suit any compiler.
SDK_CFLAGS := $(LM_CFLAGS) -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-lto \
	-fno-plt -ffunction-sections -fdata-sections
# Only what runs for each event is compiled for speed. The rest is kept small.
SDK_HOT := $(addprefix sdk/,emit merge perfetto record systrace rt/publish) src/base/strings \
	$(addprefix src/wire/,buf marker_writer proto_writer systrace_writer track_writer)
SDK_SMALL := $(filter-out $(SDK_HOT),$(SDK_SOURCES:.c=))
SDK_SONAME := liblagmap.so.0

# $(call sdk_archive,COMPILER), as a recipe. The archive holds one object, so that any call brings
# in its constructors, and so that no internal name can collide with one of the program's.
# Borrowed functions that it does not call are left out, which only GNU ld can do.
define sdk_archive
$1 -r -nostdlib -Wl,--gc-sections,--gc-keep-exported $^ -o $(@:.a=.o) 2>/dev/null || \
	$1 -r -nostdlib $^ -o $(@:.a=.o)
$$($1 -print-prog-name=objcopy) --localize-hidden $(@:.a=.o)
@rm -f $@
@$(AR) qcs $@ $(@:.a=.o)
@rm $(@:.a=.o)
endef

# $(call sdk_variant,DIRECTORY,FLAGS,COMPILER)
# The shared library is never unloaded, because threads run its code when they exit.
define sdk_variant
$1/sdk-obj/%.o: %.c
	@mkdir -p $$(@D)
	$3 $$(SDK_CPPFLAGS) $$(CPPFLAGS) $2 $$(SDK_CFLAGS) $$(SDK_SIZE_FLAGS) -MMD -MP -c $$< -o $$@
$1/liblagmap.a: $$(SDK_SOURCES:%.c=$1/sdk-obj/%.o)
	$$(call sdk_archive,$3)
$1/liblagmap.so: $$(SDK_SOURCES:%.c=$1/sdk-obj/%.o) sdk/liblagmap.map
	$3 $2 -shared -pthread $$(LDFLAGS) $$(filter %.o,$$^) -o $$@ -Wl,-soname,$$(SDK_SONAME) \
		-Wl,--version-script=sdk/liblagmap.map,--gc-sections,-z,nodelete,-z,now \
		-Wl,-z,noseparate-code
	@ln -sf liblagmap.so $1/$$(SDK_SONAME)
$1/with-sdk/%: $1/sdk-obj/%.o $$(SDK_SOURCES:%.c=$1/sdk-obj/%.o)
	@mkdir -p $$(@D)
	$3 $2 -pthread $$(LDFLAGS) $$(filter %.o %.a,$$^) $$(LDLIBS) -o $$@
-include $$(shell find $1/sdk-obj -name '*.d' 2>/dev/null)
endef

AARCH64_CC ?= aarch64-linux-gnu-gcc
ARM_CC ?= arm-linux-gnueabihf-gcc

$(eval $(call sdk_variant,$(BUILD),$$(CFLAGS),$$(CC)))
$(eval $(call sdk_variant,$(BUILD)/checked,$$(SANITIZE),$$(CC)))
$(eval $(call sdk_variant,$(BUILD)/tsan,-O1 -g1 -fsanitize=thread,$$(CC)))
$(eval $(call sdk_variant,$(BUILD)/aarch64,-O2,$$(AARCH64_CC)))
$(eval $(call sdk_variant,$(BUILD)/arm,-O2,$$(ARM_CC)))

TIDY_FLAGS += -Isdk -Iinclude -Iinclude/lagmap -DTRACE_ON -DLAGMAP_LIBRARY

$(foreach folder,$(BUILD) $(BUILD)/aarch64 $(BUILD)/arm,$(SDK_SMALL:%=$(folder)/sdk-obj/%.o)): \
	SDK_SIZE_FLAGS = -Os $(if $(filter $(SDK_UNWOUND),$(@F)),,-fno-asynchronous-unwind-tables)
# Stacks are unwound through these: by a program's crash handler, and to tell exit from dlclose.
SDK_UNWOUND := signals.o endings.o lagmap.o system.o

all bench: $(BUILD)/liblagmap.a $(BUILD)/liblagmap.so

LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

# $(call sdk_fill,TEMPLATE,FOLDER): installs it there. Paths are relative to the file, so that the
# installed tree can be moved.
sdk_relative = $$(realpath -ms --relative-to="$1" "$2")
define sdk_fill
install -d "$(DESTDIR)$2"
sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SDK_SONAME)|' \
	-e "s|@LIBDIR@|$(call sdk_relative,$2,$(LIBDIR))|" \
	-e "s|@INCLUDEDIR@|$(call sdk_relative,$2,$(INCLUDEDIR))|" packaging/$1 >"$(DESTDIR)$2/$1"
chmod 644 "$(DESTDIR)$2/$1"
endef

.PHONY: install-sdk uninstall-sdk
install: install-sdk
uninstall: uninstall-sdk

install-sdk: $(BUILD)/liblagmap.a $(BUILD)/liblagmap.so
	install -D -m 644 -t "$(DESTDIR)$(INCLUDEDIR)/lagmap" include/lagmap/*.h
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/liblagmap.a
	install -m 644 $(BUILD)/liblagmap.so "$(DESTDIR)$(LIBDIR)/$(SDK_SONAME)"
	ln -sf $(SDK_SONAME) "$(DESTDIR)$(LIBDIR)/liblagmap.so"
	install -D -m 644 -t "$(DATA_DIR)/lagmap/drop-in" sdk/trace.c include/lagmap/trace.h \
		include/lagmap/atrace.h
	$(call sdk_fill,lagmap.pc,$(LIBDIR)/pkgconfig)
	$(call sdk_fill,lagmap-config.cmake,$(LIBDIR)/cmake/lagmap)
	$(call sdk_fill,lagmap-config-version.cmake,$(LIBDIR)/cmake/lagmap)
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig || true

uninstall-sdk:
	rm -rf "$(DESTDIR)$(INCLUDEDIR)/lagmap" "$(DESTDIR)$(LIBDIR)/cmake/lagmap" \
		"$(DATA_DIR)/lagmap/drop-in"
	rm -f $(foreach name,liblagmap.a liblagmap.so $(SDK_SONAME) pkgconfig/lagmap.pc,\
		"$(DESTDIR)$(LIBDIR)/$(name)")

SDK_TEST_PROGRAMS := $(addprefix $(BUILD)/checked/with-sdk/tests/sdk/,\
		endings events lives loads remote starved) \
	$(addprefix $(BUILD)/tsan/with-sdk/tests/sdk/,endings lives loads remote) \
	$(addprefix $(BUILD)/with-sdk/tests/sdk/,endings lives loads remote) \
	$(if $(shell command -v $(AARCH64_CC)),$(BUILD)/aarch64/with-sdk/tests/sdk/events) \
	$(if $(shell command -v $(ARM_CC)),$(BUILD)/arm/with-sdk/tests/sdk/events)
test: $(if $(call tested,tests/sdk),$(SDK_TEST_PROGRAMS))

$(BUILD)/checked/obj/tests/sdk/%.o: LM_CPPFLAGS += -Isdk -Iinclude
$(BUILD)/checked/tests/sdk/clock_test: \
	$(addprefix $(BUILD)/checked/sdk-obj/,sdk/clock.o sdk/system.o sdk/module.o \
	sdk/packed.o src/wire/span.o)
$(BUILD)/checked/with-sdk/tests/sdk/starved: \
	LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=mmap64

$(FUZZED)/capture_fuzz: $(patsubst %.c,$(FUZZED)/obj/%.o,$(wildcard sdk/*.c))
$(FUZZED)/obj/sdk/%.o $(FUZZED)/obj/tests/fuzz/capture_fuzz.o: LM_CPPFLAGS += $(SDK_CPPFLAGS)
