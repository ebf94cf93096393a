# FILES="a.c b.h" narrows the C checks to those files.

project_files = $(sort $(shell find . \( -path ./build -o -path ./.git -o -path ./node_modules \) \
	-prune -o -type f \( $1 \) -printf '%P\n'))
FILES ?= $(call project_files,-name '*.[ch]')
PYTHON_FILES = $(call project_files,-name '*.py')
SHELL_FILES = $(shell grep -rlE --exclude-dir=build --exclude-dir=.git \
	--exclude-dir=node_modules '^.!/bin/(ba)?sh' .) packaging/completion.bash
# How far the analyzer follows the paths of one function. Clang's default takes six times as long
# as the lesser figure, so only the files that differ from LINT_BASE get it.
LINT_BASE ?= $(shell git merge-base HEAD~ main 2>/dev/null)
CHANGED = $(eval CHANGED := $(shell git diff --name-only $(LINT_BASE) -- '*.c' 2>/dev/null))$(CHANGED)
ANALYZER_NODES ?= $(if $(filter $*,$(CHANGED)),225000,30000)
TIDY_TARGETS := $(addprefix tidy/,$(filter %.c,$(FILES)))

.PHONY: lint lint-c lint-format lint-scripts format $(TIDY_TARGETS)
lint: lint-c lint-scripts

lint-c: lint-format $(TIDY_TARGETS)

lint-format:
	@clang-format --dry-run --Werror $(FILES)

$(TIDY_TARGETS): tidy/%:
	@clang-tidy --quiet $* -- $(LM_CPPFLAGS) $(TIDY_FLAGS) -Itests -std=c11 \
		-fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

lint-scripts:
	flake8 --max-line-length 100 $(PYTHON_FILES)
	mypy --strict --explicit-package-bases --cache-dir $(BUILD)/mypy \
		$(filter-out tests/%,$(PYTHON_FILES))
	shellcheck $(SHELL_FILES)

format:
	clang-format -i $(FILES)
