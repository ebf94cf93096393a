# tests/**/*_test.c are cmocka programs linked with the engine; tests/**/test_*.py drive the
# program as a user would. Both run under the sanitizers. TESTS=WORD picks files by path.
# tests/corpus reads large real traces that live outside the checkout, with the optimised build.

# Debian's own, which is the one that sees python3-jsonschema.
PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
SHARED ?= ../shared
CHECKED := $(BUILD)/checked
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -DLM_SANITIZED

$(eval $(call variant,$(CHECKED),$(SANITIZE) -Itests))

test_files = $(sort $(shell find tests -name '$1' -path '*$(TESTS)*'))
UNIT_TESTS := $(patsubst %.c,$(CHECKED)/%,$(call test_files,*_test.c))
SCRIPT_TESTS := $(filter-out tests/corpus/% tests/python/%,$(call test_files,test_*.py))
CORPUS_TESTS := $(filter tests/corpus/%,$(call test_files,test_*.py))
TEST_SUPPORT := $(patsubst %.c,$(CHECKED)/obj/%.o,$(wildcard tests/support/*.c))

$(CHECKED)/support.a: $(TEST_SUPPORT)
	@rm -f $@
	@$(AR) qcs $@ $^

$(CHECKED)/tests/%_test: $(CHECKED)/obj/tests/%_test.o $(CHECKED)/support.a $(CHECKED)/engine.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LM_LIBS) -lcmocka -o $@

# Checks whose reference rows are wrong; docs/perfetto.md says why.
KNOWN_DIFFERENCES := -proto/chrome/core-global-slices -json/flows/core-flows \
	-json/complete-events/core-args -json/complete-events/core-thread-slices \
	-json/complete-events/stdlib-thread-slice -proto/warm-start/stdlib-frames
SUITE_DIFFERENCES := -:power_rails_multi_device -:process_metadata_matching \
	-:track_event_with_atrace \
	$(addprefix -:cpu_utilization_per_second@,warm-start samples emulator) \
	$(foreach table,cpu_cycles cpu_cycles_per_cpu cpu_cycles_per_thread, \
		-:$(table)@warm-start -:$(table)@system) \
	-:cpu_cycles_per_thread@emulator $(addprefix -:cpu_cycles_per_process@,warm-start emulator)

RUN_TESTS = BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/run.py

.PHONY: test test-corpus surface
test: all $(CHECKED)/lagmap $(UNIT_TESTS)
	$(RUN_TESTS) $(UNIT_TESTS) $(SCRIPT_TESTS)

test-corpus: $(BUILD)/lagmap $(BUILD)/liblagmap.a
	@test -d $(SHARED)/corpus || { echo 'No corpus in $(SHARED); set SHARED.' >&2; exit 1; }
	$(PYTHON) $(SHARED)/tools/conform $< $(KNOWN_DIFFERENCES)
	$(PYTHON) $(SHARED)/tools/everyday $<
	$(PYTHON) $(SHARED)/tools/faults $<
	$(PYTHON) $(SHARED)/tools/causes $<
	$(PYTHON) $(SHARED)/tools/suite $< $(SUITE_DIFFERENCES)
	@# The words above also leave out this one, whose name only begins alike.
	$(PYTHON) $(SHARED)/tools/suite $< track_event_with_atrace_
	LAGMAP=$(abspath $<) SHARED=$(abspath $(SHARED)) $(RUN_TESTS) $(CORPUS_TESTS)

surface: all
	@BUILD=$(abspath $(BUILD)) LAGMAP=$(abspath $(BUILD)/lagmap) PYTHONPATH=tests $(PYTHON) -B -m support.surface
