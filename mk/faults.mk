# make faults   fails every allocation and every write of analyze, convert and view, one at a time.
# `make test` tries a sample of them.

FAIL_ALLOCATION := $(BUILD)/fail_allocation.so
MEMORY_TEST := $(BUILD)/checked/tests/analysis/memory_test

$(MEMORY_TEST): LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

$(FAIL_ALLOCATION): tests/faults/fail_allocation.c
	$(CC) $(LM_CPPFLAGS) $(LM_CFLAGS) -O2 -fPIC -shared $< -o $@

test: $(if $(call tested,tests/faults),$(FAIL_ALLOCATION))

.PHONY: faults
faults: $(BUILD)/lagmap $(FAIL_ALLOCATION) $(MEMORY_TEST)
	EVERY_FAULT=1 LAGMAP=$(abspath $<) $(RUN_TESTS) tests/faults/test_faults.py $(MEMORY_TEST)
