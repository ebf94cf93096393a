# This test makes the engine's allocations fail, one after another.
$(BUILD)/checked/tests/analysis/memory_test: LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc
