# The demo analyses a committed recording. Recording anew needs `scripts/setup test`.

KERNEL := $(BUILD)/kernel/vmlinuz

ifeq ($(MAKECMDGOALS),demo)
.SILENT:
$(if $(wildcard $(BUILD)/lagmap),,$(info Building lagmap, which takes a minute or two.))
endif

.PHONY: demo demo-trace test-recordings
demo: $(BUILD)/lagmap
	$(BUILD)/lagmap why examples/gallery.trace.gz --slice load_cover --root examples
	$(BUILD)/lagmap analyze examples/gallery.trace.gz --root examples --html --out $(BUILD)/demo

demo-trace: $(KERNEL) $(BUILD)/lagmap $(BUILD)/gallery
	scripts/in-guest $(KERNEL) examples examples/record.sh $(BUILD)/lagmap $(BUILD)/gallery

test-recordings: $(KERNEL)
	scripts/in-guest $(KERNEL) tests/recordings tests/recordings/record.sh /usr/bin/trace-cmd

$(BUILD)/gallery: examples/gallery.c $(BUILD)/liblagmap.a
	$(CC) -D_GNU_SOURCE -Iinclude $(LM_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ -o $@

$(KERNEL):
	scripts/fetch-kernel $(@D)
