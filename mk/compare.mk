# make simulate   how often the gate of `lagmap compare` is wrong; TRIALS=N comparisons or more per figure

TRIALS ?= 250

$(BUILD)/gate_simulation: tests/report/gate_test.c tests/support/unit.c $(BUILD)/engine.a
	$(CC) $(LM_CPPFLAGS) -Itests $(LM_CFLAGS) $(CFLAGS) $(LDFLAGS) $^ $(LM_LIBS) -lcmocka -o $@

.PHONY: simulate
simulate: $(BUILD)/gate_simulation
	$< $(TRIALS)
