# make board builds a static lagmap that only records. BOARD_CC picks the architecture.

BOARD_CC ?= aarch64-linux-gnu-gcc
BOARD := $(BUILD)/board
BOARD_CFLAGS := -O2 -ffunction-sections -fdata-sections
BOARD_SOURCES := packaging/board.c \
	$(addprefix src/cli/,main.c help.c console.c doctor_lines.c cmd_record.c cmd_events.c) \
	src/engine/call.c \
	$(filter-out src/record/android/% %/stack_tools.c,$(filter src/record/% src/ring/%,$(SOURCES))) \
	$(addprefix src/base/,arena.c block.c directory.c error.c escape.c file.c host.c map.c) \
	$(addprefix src/base/,nearest.c output.c path.c sort.c strings.c vec.c) \
	$(addprefix src/wire/,buf.c bundle_writer.c control.c facts_writer.c ftrace_schema.c marker.c marker_writer.c) \
	$(addprefix src/wire/,packet_writer.c proto.c proto_writer.c span.c stack_writer.c) \
	$(addprefix src/wire/,systrace.c systrace_writer.c task_state.c)

.PHONY: board
board: $(BOARD)/lagmap

$(BOARD)/lagmap: $(BOARD_SOURCES:%.c=$(BOARD)/obj/%.o)
	$(BOARD_CC) -static -s -pthread -Wl,--gc-sections $^ -o $@

$(BOARD)/obj/%.o: %.c $(BOARD)/compiler
	@mkdir -p $(@D)
	$(BOARD_CC) $(LM_CPPFLAGS) $(LM_CFLAGS) $(BOARD_CFLAGS) -MMD -MP -c $< -o $@

# Rewritten only when it changes, so that another compiler rebuilds all.
$(BOARD)/compiler: FORCE
	@mkdir -p $(@D)
	@echo '$(BOARD_CC)' | cmp -s - $@ || echo '$(BOARD_CC)' >$@

-include $(shell find $(BOARD)/obj -name '*.d' 2>/dev/null)

# The tests' program writes to the marker as planted-marker, and to liblagmap's rings as planted.
PLANTED := $(BUILD)/with-sdk/tests/record/planted
$(PLANTED)-marker: tests/record/planted.c sdk/trace.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -DTRACE_ON -DMARKER_ONLY -Iinclude/lagmap $(LM_CFLAGS) -O1 -g $^ -o $@

SCENES := $(BUILD)/tests/why/planted
$(SCENES): tests/why/planted.c sdk/trace.c
	@mkdir -p $(@D)
	$(CC) -D_GNU_SOURCE -DTRACE_ON -Iinclude/lagmap $(LM_CFLAGS) -O1 $^ -o $@

# Without apt, a network or a cross compiler, the tests that need these say that they are skipped.
.PHONY: guest-kernel
guest-kernel:
	@test -f $(KERNEL) || ! command -v qemu-system-x86_64 >/dev/null || \
		scripts/fetch-kernel $(BUILD)/kernel || true

ifneq ($(call tested,tests/record),)
test: $(PLANTED) $(PLANTED)-marker guest-kernel $(if $(shell command -v $(BOARD_CC)),board)
endif

test: $(if $(call tested,tests/why),$(SCENES) guest-kernel)

RING_FUZZ_SOURCES := tests/support/ring.c src/record/program_file.c
$(FUZZED)/ring_fuzz: $(RING_FUZZ_SOURCES:%.c=$(FUZZED)/obj/%.o)
