# tests/**/*_test.c are cmocka programs linked with the engine; tests/**/test_*.py drive the
# program as a user would. Both run under the sanitizers. TESTS=WORD picks files by path.

PYTHON ?= python3
CHECKED := $(BUILD)/checked
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -DLM_SANITIZED

$(eval $(call variant,$(CHECKED),$(SANITIZE) -Itests))

test_files = $(sort $(shell find tests -name '$1' -path '*$(TESTS)*'))
UNIT_TESTS := $(patsubst %.c,$(CHECKED)/%,$(call test_files,*_test.c))
SCRIPT_TESTS := $(call test_files,test_*.py)
TEST_SUPPORT := $(patsubst %.c,$(CHECKED)/obj/%.o,$(wildcard tests/support/*.c))

$(CHECKED)/support.a: $(TEST_SUPPORT)
	@rm -f $@
	@$(AR) qcs $@ $^

$(CHECKED)/tests/%_test: $(CHECKED)/obj/tests/%_test.o $(CHECKED)/support.a $(CHECKED)/engine.a
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LM_LIBS) -lcmocka -o $@

.PHONY: test
test: $(CHECKED)/lagmap $(UNIT_TESTS)
	BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py $(UNIT_TESTS) $(SCRIPT_TESTS)
