# liblagmap-functions: the hooks of -finstrument-functions, on top of liblagmap. It is a library of
# its own so that linking liblagmap never takes those hooks from another profiler.

FUNCTIONS_SOURCES := $(sort $(wildcard sdk/functions/*.c)) sdk/module.c sdk/packed.c src/wire/span.c
FUNCTIONS_SONAME := liblagmap-functions.so.0

# $(call functions_variant,DIRECTORY,FLAGS,COMPILER), for a folder of sdk_variant.
define functions_variant
$1/liblagmap-functions.a: $$(FUNCTIONS_SOURCES:%.c=$1/sdk-obj/%.o)
	$$(call sdk_archive,$3)
$1/liblagmap-functions.so: $$(FUNCTIONS_SOURCES:%.c=$1/sdk-obj/%.o) $1/liblagmap.so
	$3 $2 -shared -pthread $$(LDFLAGS) $$^ -o $$@ -Wl,-soname,$$(FUNCTIONS_SONAME) \
		-Wl,-rpath,'$$$$ORIGIN',--gc-sections,-z,nodelete,-z,now
	@ln -sf liblagmap-functions.so $1/$$(FUNCTIONS_SONAME)
endef

$(eval $(call functions_variant,$(BUILD),$$(CFLAGS),$$(CC)))
$(eval $(call functions_variant,$(BUILD)/aarch64,-O2,$$(AARCH64_CC)))
$(eval $(call functions_variant,$(BUILD)/arm,-O2,$$(ARM_CC)))

all bench: $(BUILD)/liblagmap-functions.a $(BUILD)/liblagmap-functions.so

.PHONY: install-functions uninstall-functions
install-sdk: install-functions
uninstall-sdk: uninstall-functions

install-functions: $(BUILD)/liblagmap-functions.a $(BUILD)/liblagmap-functions.so
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(BUILD)/liblagmap-functions.a
	install -m 644 $(BUILD)/liblagmap-functions.so "$(DESTDIR)$(LIBDIR)/$(FUNCTIONS_SONAME)"
	ln -sf $(FUNCTIONS_SONAME) "$(DESTDIR)$(LIBDIR)/liblagmap-functions.so"
	$(call sdk_fill,lagmap-functions.pc,$(LIBDIR)/pkgconfig)

uninstall-functions:
	rm -f $(foreach name,liblagmap-functions.a liblagmap-functions.so $(FUNCTIONS_SONAME) \
		pkgconfig/lagmap-functions.pc,"$(DESTDIR)$(LIBDIR)/$(name)")

# A test skips an architecture whose compiler is missing.
CROSS_BUILDS := $(if $(shell command -v $(AARCH64_CC)),$(BUILD)/aarch64) \
	$(if $(shell command -v $(ARM_CC)),$(BUILD)/arm)

test: $(if $(call tested,tests/functions),\
	$(CROSS_BUILDS:=/liblagmap-functions.a) $(CROSS_BUILDS:=/liblagmap.a))
test: $(if $(call tested,tests/android),\
	$(addsuffix /with-sdk/tests/android/app,$(BUILD)/checked $(BUILD)/tsan $(CROSS_BUILDS)))
