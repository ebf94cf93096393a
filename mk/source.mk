test: $(if $(call tested,tests/source),$(BUILD)/fail_allocation.so)

SOURCE_FUZZ_SOURCES := $(filter src/source/syntax/% src/source/calls%,$(SOURCES)) \
	$(addprefix src/source/,java_frame.c listing.c native.c slice_names.c symbol.c) \
	src/mark/body.c src/mark/edit.c tests/support/source.c
$(BUILD)/fuzz/source_fuzz: $(SOURCE_FUZZ_SOURCES:%.c=$(BUILD)/fuzz/obj/%.o)
