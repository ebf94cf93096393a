# The pages' JavaScript is joined and embedded without Node. Only its tests and linters need that.

VIEWER_MODULES := $(sort $(shell find viewer -name '*.js'))
VIEWER_FILES := $(sort $(wildcard viewer/*.css viewer/*.html)) \
	$(BUILD)/./viewer/comparison.js $(BUILD)/./viewer/timeline.js

EMBEDDED += $(VIEWER_FILES)
$(BUILD)/embedded.c: $(VIEWER_FILES)

$(BUILD)/./viewer/%.js: viewer/%.js $(VIEWER_MODULES) scripts/join-modules
	@mkdir -p $(@D)
	scripts/join-modules $< >$@

# npm writes this file last.
NODE_TOOLS := node_modules/.package-lock.json
$(NODE_TOOLS): package.json package-lock.json
	npm ci --silent

# Without npm, the tests that need a browser report that they are skipped.
BROWSER_TOOLS := $(if $(shell command -v npm),$(NODE_TOOLS))
test: $(if $(call tested,tests/page),$(BROWSER_TOOLS))
test-corpus: $(BROWSER_TOOLS)
bench: $(if $(filter view,$(or $(BENCH),view)),$(BROWSER_TOOLS))

.PHONY: lint-js screenshot
lint: lint-js
lint-js: $(NODE_TOOLS)
	node_modules/.bin/eslint --max-warnings 0 .
	node_modules/.bin/tsc

screenshot: $(BUILD)/lagmap $(NODE_TOOLS)
	$(BUILD)/lagmap view examples/gallery.trace.gz --root examples -o $(BUILD)/gallery.html
	node scripts/screenshot.js $(BUILD)/gallery.html docs/timeline.png
