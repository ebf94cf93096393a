# The pages' JavaScript is joined and embedded without Node. Only its tests and linters need that.

VIEWER_MODULES := $(sort $(shell find viewer -name '*.js'))
VIEWER_FILES := $(sort $(wildcard viewer/*.css viewer/*.html)) \
	$(addprefix $(BUILD)/./viewer/,start.js comparison.js timeline.js why.wasm)

EMBEDDED += $(VIEWER_FILES)
$(BUILD)/embedded.c: $(VIEWER_FILES)

$(BUILD)/./viewer/%.js: viewer/%.js $(VIEWER_MODULES) scripts/join-modules
	@mkdir -p $(@D)
	scripts/join-modules $< >$@

# The page's "Why?" is the program's own code, whatever CC builds for. Only what viewer/why reaches
# is linked, so a listed file may have other functions that need the system.
WASM_CC ?= clang
WASI_SYSROOT ?= /usr
WASM := $(BUILD)/wasm
WASM_FLAGS := --target=wasm32-wasi --sysroot=$(WASI_SYSROOT) -Oz -mbulk-memory
WASM_SOURCES := $(wildcard viewer/why/*.c src/analysis/why/*.c src/report/why_*.c src/render/*.c) \
	$(addprefix src/analysis/,activity.c cores.c family.c full_display.c idle.c names.c subject.c) \
	$(addprefix src/base/,arena.c error.c escape.c map.c path.c sort.c strings.c table.c vec.c) \
	$(addprefix src/model/,row_index.c timelines.c trace.c) src/read/stats.c src/source/java_frame.c \
	$(addprefix src/wire/,buf.c contention.c span.c)

$(WASM)/%.o: %.c
	@mkdir -p $(@D)
	$(WASM_CC) $(WASM_FLAGS) -D_GNU_SOURCE -Isrc -Iinclude -Iviewer/why -std=c11 \
		$(addprefix -idirafter ,$(sort $(shell $(PKG_CONFIG) --variable=includedir jansson sqlite3))) \
		-MMD -MP -c $< -o $@

$(BUILD)/./viewer/why.wasm: $(WASM_SOURCES:%.c=$(WASM)/%.o)
	@mkdir -p $(@D)
	$(WASM_CC) $(WASM_FLAGS) -nostdlib -s \
		-Wl,--no-entry,--stack-first,-z,stack-size=1048576,--max-memory=4294967296 $^ -lc -o $@

-include $(shell find $(WASM) -name '*.d' 2>/dev/null)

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
