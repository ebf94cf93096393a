# BENCH="load analyze" picks benchmarks; BENCH=FILE measures a trace of your own.

.PHONY: bench
bench: $(BUILD)/lagmap $(BUILD)/bench/stamp
	$(PYTHON) -B -m bench --lagmap $< --folder $(BUILD)/bench $(BENCH)

# Generated inputs are kept until the code that writes them changes.
$(BUILD)/bench/stamp: bench/inputs.py bench/workload.py
	@rm -rf $(@D)
	@mkdir -p $(@D)
	@touch $@
