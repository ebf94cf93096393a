# The pages' JavaScript is joined and embedded without Node. Only its tests and linters need that.

VIEWER_MODULES := $(sort $(shell find viewer -name '*.js'))
VIEWER_FILES := $(sort $(wildcard viewer/*.css viewer/*.html)) \
	$(BUILD)/./viewer/comparison.js $(BUILD)/./viewer/timeline.js

EMBEDDED += $(VIEWER_FILES)
$(BUILD)/embedded.c: $(VIEWER_FILES)

$(BUILD)/./viewer/%.js: viewer/%.js $(VIEWER_MODULES) scripts/join-modules
	@mkdir -p $(@D)
	scripts/join-modules $< >$@
