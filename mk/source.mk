test: $(if $(call tested,tests/source),$(BUILD)/fail_allocation.so)

SOURCE_FUZZ_SOURCES := $(filter src/source/% src/config/%,$(SOURCES)) tests/support/source.c
$(BUILD)/fuzz/source_fuzz: $(SOURCE_FUZZ_SOURCES:%.c=$(BUILD)/fuzz/obj/%.o)
