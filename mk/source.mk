test: $(if $(call tested,tests/source),$(BUILD)/fail_allocation.so)

SOURCE_FUZZ_SOURCES := $(filter src/source/syntax/% src/source/calls%,$(SOURCES)) \
	$(addprefix src/source/,listing.c names.c native.c symbol.c mark/body.c mark/edit.c retrace/frame.c) \
	tests/support/source.c
$(BUILD)/fuzz/source_fuzz: $(SOURCE_FUZZ_SOURCES:%.c=$(BUILD)/fuzz/obj/%.o)
