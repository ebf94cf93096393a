# The fuzz target of thread dumps and mappings, which is seeded by their tests.
ANR_FUZZ_SOURCES := $(filter src/source/% src/retrace/% src/anr/% src/render/%,$(SOURCES)) \
	src/symbols/demangle.c \
	tests/support/anr.c
$(BUILD)/fuzz/anr_fuzz: $(ANR_FUZZ_SOURCES:%.c=$(BUILD)/fuzz/obj/%.o)
