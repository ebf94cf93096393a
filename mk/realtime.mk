# Real-time block tracing: the example, the views for Perfetto, and what tests and benchmarks run.

CONVOLVER_SOURCES := $(sort $(wildcard examples/convolver/*.c))
# Bound at start, so that the callback never runs the dynamic linker.
CONVOLVER_LIBS := -pthread -Wl,-z,now -ldl -lm

# $(call convolver,DIRECTORY,FLAGS), for the folders of mk/sdk.mk, which is read after this file.
define convolver
$1/convolver: $$(CONVOLVER_SOURCES:%.c=$1/sdk-obj/%.o) $1/liblagmap.a
	$$(CC) $2 $$(LDFLAGS) $$^ $$(CONVOLVER_LIBS) -o $$@
endef

$(eval $(call convolver,$(BUILD),$$(CFLAGS)))
$(eval $(call convolver,$(BUILD)/checked,$$(SANITIZE)))
$(eval $(call convolver,$(BUILD)/tsan,-fsanitize=thread))

all: $(BUILD)/convolver

$(BUILD)/convolver-untraced: $(wildcard examples/convolver/* include/lagmap/*.h)
	$(CC) -D_GNU_SOURCE -DLAGMAP_DISABLE -Iinclude $(LM_CFLAGS) -O1 $(CONVOLVER_SOURCES) \
		$(LDFLAGS) $(CONVOLVER_LIBS) -o $@

.PHONY: install-realtime
install: install-realtime
install-realtime:
	install -D -m 644 -t "$(DATA_DIR)/lagmap" examples/gpu_audio.sql

PUPPET := $(BUILD)/checked/with-sdk/tests/realtime/puppet
$(PUPPET): LDFLAGS += -Wl,--wrap=lm_emit_instant

# No sanitizer, since those allocate and lock. The shared library shows the cost of a first call.
$(BUILD)/realtime-traps: $(BUILD)/sdk-obj/tests/realtime/traps.o $(BUILD)/liblagmap.so \
		$(addprefix $(BUILD)/sdk-obj/examples/convolver/,callback.o fir.o)
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.o,$^) -L$(BUILD) -llagmap -Wl,-rpath,'$$ORIGIN' \
		-pthread -ldl -lm -o $@
$(BUILD)/sdk-obj/tests/realtime/traps.o: CPPFLAGS += -Iexamples
TIDY_FLAGS += -Iexamples

test: $(if $(call tested,tests/realtime),$(PUPPET) $(BUILD)/realtime-traps \
	$(BUILD)/convolver-untraced $(BUILD)/checked/convolver $(BUILD)/tsan/convolver)

bench: $(BUILD)/with-sdk/bench/blocks
