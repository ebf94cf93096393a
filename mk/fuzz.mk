# make fuzz runs each libFuzzer target in tests/fuzz for FUZZ_SECONDS; FUZZ=json picks one.
# A failing input is saved in tests/fuzz/cases, where `make test` replays it from then on.

FUZZ ?= $(patsubst tests/fuzz/%_fuzz.c,%,$(wildcard tests/fuzz/*_fuzz.c))
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZED := $(BUILD)/fuzz
FUZZ_CFLAGS = $(SANITIZE) -fsanitize=fuzzer-no-link

$(eval $(call variant,$(FUZZED),$$(FUZZ_CFLAGS) -Itests,$(FUZZ_CC)))

FUZZ_SOURCES := $(filter src/base/% src/wire/% src/ring/% src/symbols/% src/read/% src/model/%,$(SOURCES)) \
	$(filter-out %/views.c,$(filter src/realtime/%,$(SOURCES))) tests/support/load.c
$(FUZZED)/%_fuzz: $(FUZZED)/obj/tests/fuzz/%_fuzz.o $(FUZZ_SOURCES:%.c=$(FUZZED)/obj/%.o)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) $^ $(LM_LIBS) -o $@

SQL_FUZZ_SOURCES := $(filter src/sql/%,$(SOURCES)) embedded.c tests/support/script.c
$(FUZZED)/sql_fuzz: $(SQL_FUZZ_SOURCES:%.c=$(FUZZED)/obj/%.o)

$(FUZZED)/symbols_fuzz: $(FUZZED)/obj/tests/support/rewrite.o

# The seeds are the files that the tests of the readers, the model, dumps, sources and `lifecycle` write.
SEED_TESTS = $(wildcard tests/read/test_*.py tests/model/test_*.py tests/source/anr/test_*.py) \
	tests/realtime/test_lifecycle.py tests/source/test_domains.py tests/source/test_mark.py
$(FUZZED)/seeds: $(SEED_TESTS) | $(BUILD)/lagmap
	@rm -rf $@
	@mkdir -p $@
	KEEP_INPUTS=$(abspath $@) LAGMAP=$(abspath $(BUILD)/lagmap) $(RUN_TESTS) $(SEED_TESTS)

.PHONY: fuzz
fuzz: $(FUZZ:%=$(FUZZED)/%_fuzz) $(FUZZED)/seeds
	for target in $(FUZZ); do \
		mkdir -p $(FUZZED)/corpus/$$target && \
		$(FUZZED)/$${target}_fuzz -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=10 \
			-artifact_prefix=tests/fuzz/cases/$$target/ \
			$(FUZZED)/corpus/$$target $(FUZZED)/seeds tests/fuzz/cases/$$target || exit 1; \
	done
