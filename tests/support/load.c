#include "support/load.h"

#include <stdio.h>
#include <stdlib.h>

#include "realtime/statement.h"

#define NAME "exercised"

static void require(bool condition, const char *promise)
{
	if (condition)
		return;
	fprintf(stderr, "broken promise: %s\n", promise);
	abort();
}

static int open_as(lm_format_open_fn *open, struct lm_span bytes,
		   const struct lm_read_options *options, struct lm_error *err,
		   struct lm_source **ret)
{
	struct lm_source *source = NULL;
	struct lm_input *input;
	int rc = lm_source_create(NAME, options, err, &source);
	if (!rc)
		rc = lm_input_from_memory(NAME, bytes, err, &input);
	if (!rc)
		rc = lm_source_add_input(source, input, err);
	if (!rc)
		rc = open(source, input, lm_input_bytes(input), err);
	if (rc)
		lm_source_destroy(source);
	else
		*ret = source;
	return rc;
}

static void check_tables(const struct lm_trace *trace)
{
	const struct lm_slices *slices = &trace->slices;
	for (uint32_t id = 0; id < slices->table.count; id++) {
		uint32_t parent = slices->parent_id[id];
		require(!id || slices->ts[id - 1] <= slices->ts[id], "slices are in time order");
		require(slices->dur[id] >= -1, "a slice is open or has a length");
		require(slices->track_id[id] < trace->tracks.table.count, "a slice has a track");
		require(parent == LM_NONE
				? !slices->depth[id]
				: parent < id && slices->depth[parent] + 1 == slices->depth[id],
			"a slice is one deeper than its parent");
	}
	for (uint32_t id = 1; id < trace->counters.table.count; id++)
		require(trace->counters.ts[id - 1] <= trace->counters.ts[id],
			"counters are in time order");
	for (uint32_t id = 1; id < trace->sched.table.count; id++)
		require(trace->sched.ts[id - 1] <= trace->sched.ts[id], "runs are in time order");
	require(trace->start_ts <= trace->end_ts, "a trace ends after it starts");
}

static int decode_all(struct lm_trace *trace, struct lm_error *err)
{
	struct lm_arg_list args = { 0 };
	int rc = lm_trace_list_kernel_events(trace, (struct lm_trace_check){ 0 }, err);
	for (uint32_t set = 0; !rc && set < lm_trace_arg_set_count(trace); set++)
		rc = lm_trace_args(trace, set, err, &args);
	lm_arg_list_deinit(&args);
	return rc;
}

static void check_ledger(struct lm_trace *trace)
{
	struct lm_error err;
	struct lm_rt_ledger *ledger;
	require(!lm_rt_ledger_create(trace, &err, &ledger), "any trace has a verdict");
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		if (generation->verdict != LM_RT_PROVED)
			continue;
		lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks)
			require(block->is_admitted == !!block->terminal &&
					block->is_eligible == !!block->delivery,
				"a proved block is closed");
	}
	struct lm_buf text = { 0 };
	lm_rt_write_text(ledger, &text);
	lm_rt_write_json(ledger, &text);
	lm_buf_deinit(&text);
	lm_rt_ledger_destroy(ledger);
}

void test_exercise(lm_format_open_fn *open, struct lm_span bytes)
{
	static const char *const counters[] = { "power/ddr_load:busy" };
	/* Starting threads costs more than most inputs do, so only some sizes get them. */
	const struct lm_read_options options = {
		.threads = bytes.size % 16 ? 1 : 3,
		.max_size = 1 << 20,
		.counters = counters,
		.counter_count = LM_COUNT(counters),
	};
	struct lm_error err = { 0 };
	struct lm_source *source;
	struct lm_trace *trace;
	int rc = open ? open_as(open, bytes, &options, &err, &source)
		      : lm_source_open_memory(NAME, bytes, &options, &err, &source);
	if (!rc)
		rc = lm_trace_create(source, &err, &trace);
	if (rc) {
		require(rc == LM_EINPUT || rc == LM_ENOMEM, "a failure is the input's");
		require(strstr(err.message, NAME), "a failure names the file");
		return;
	}
	check_tables(trace);
	require(!decode_all(trace, &err), "what loaded once can be read again");
	check_ledger(trace);
	lm_trace_destroy(trace);
}
