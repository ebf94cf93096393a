# This test makes the index's allocations fail, one after another.
$(BUILD)/checked/tests/source/memory_test: LDFLAGS += -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc

SOURCE_FUZZ_SOURCES := $(filter src/source/% src/config/%,$(SOURCES)) tests/support/source.c
$(BUILD)/fuzz/source_fuzz: $(SOURCE_FUZZ_SOURCES:%.c=$(BUILD)/fuzz/obj/%.o)
