#include "realtime/views.h"

#include <stdlib.h>

struct lm_rt_views {
	struct lm_trace *trace;
	struct lm_rt_ledger *ledger; /* NULL until it is needed */
};

/* Every table begins with the key of a generation. */
#define KEY_COLUMNS (upid, ID), (engine_id, I64), (generation, I64)

/* Appends a row with the key of a generation or an event, and evaluates to it. Its other columns
 * are NULL. */
#define ADD_ROW(rows, of) add_row(&(rows)->table, (of)->upid, (of)->engine_id, (of)->generation)

static uint32_t add_row(struct lm_table *table, uint32_t upid, int64_t engine_id,
			int64_t generation)
{
	uint32_t row = lm_table_add_null(table);
	((uint32_t *)lm_column_data(table, &table->columns[0]))[row] = upid;
	((int64_t *)lm_column_data(table, &table->columns[1]))[row] = engine_id;
	((int64_t *)lm_column_data(table, &table->columns[2]))[row] = generation;
	return row;
}

LM_ROWS(event_rows, KEY_COLUMNS, (slice_id, ID, LM_COLUMN_SORTED), (arg_set_id, ID), (ts, I64),
	(dur, I64), (sequence, I64), (name, STR));

static void fill_events(const struct lm_rt_ledger *ledger, void *table)
{
	struct event_rows *rows = table;
	const struct lm_slices *slices = &ledger->events.trace->slices;
	lm_vec_for_each(const struct lm_rt_event, event, &ledger->events.all) {
		uint32_t row = ADD_ROW(rows, event);
		rows->slice_id[row] = event->slice;
		rows->arg_set_id[row] = slices->arg_set_id[event->slice];
		rows->ts[row] = slices->ts[event->slice];
		rows->dur[row] = slices->dur[event->slice];
		rows->sequence[row] = event->sequence;
		rows->name[row] = slices->name[event->slice];
	}
}

/* The durations come last, in their order. */
LM_ROWS(block_rows, KEY_COLUMNS, (sequence, I64), (ts, I64), (gpu_work_admitted, I8),
	(output_eligible, I8), (gpu_elapsed_available, I8), (gpu_terminal, STR), (gpu_reason, STR),
	(outcome, STR), (delivery, STR), (delivery_reason, STR), (admission_ns, I64),
	(encode_ns, I64), (pre_submit_ns, I64), (submit_call_ns, I64), (submit_to_observed_ns, I64),
	(scheduled_to_observed_ns, I64), (gpu_elapsed_ns, I64));

static void set_block(struct block_rows *rows, uint32_t row, const struct lm_rt_block *block)
{
	rows->sequence[row] = block->sequence;
	rows->ts[row] = block->ts;
	rows->gpu_work_admitted[row] = block->is_admitted;
	rows->output_eligible[row] = block->is_eligible;
	if (block->delivery) {
		rows->delivery[row] = block->delivery->delivery;
		rows->delivery_reason[row] = block->delivery->delivery_reason;
	}
	if (!block->terminal)
		return;
	rows->gpu_terminal[row] = block->terminal->gpu_terminal;
	rows->gpu_reason[row] = block->terminal->gpu_reason;
	rows->outcome[row] = block->terminal->outcome;
	rows->gpu_elapsed_available[row] = block->terminal->gpu_elapsed_available;
	const struct lm_column *durations =
		block_rows_columns + LM_COUNT(block_rows_columns) - LM_RT_DURATIONS;
	for (size_t i = 0; i < LM_RT_DURATIONS; i++)
		((int64_t *)lm_column_data(&rows->table, &durations[i]))[row] =
			block->terminal->durations[i];
}

static void fill_blocks(const struct lm_rt_ledger *ledger, void *table)
{
	struct block_rows *rows = table;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations)
		lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks)
			set_block(rows, ADD_ROW(rows, generation), block);
}

LM_ROWS(violation_rows, KEY_COLUMNS, (violation, STR), (sequence, I64), (identity_rows, I64));

static void fill_violations(const struct lm_rt_ledger *ledger, void *table)
{
	struct violation_rows *rows = table;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		lm_vec_for_each(const struct lm_rt_violation, violation, &generation->violations) {
			uint32_t row = ADD_ROW(rows, generation);
			rows->violation[row] =
				lm_intern_text(ledger->events.trace->strings,
					       lm_rt_violations[violation->kind].name);
			rows->sequence[row] = violation->sequence;
			if (violation->rows)
				rows->identity_rows[row] = violation->rows;
		}
	}
}

LM_ROWS(issue_rows, KEY_COLUMNS, (issue, STR), (is_of_capture, I8));

static void add_issue(struct issue_rows *rows, const struct lm_rt_generation *generation,
		      lm_str name, bool is_of_capture)
{
	uint32_t row = ADD_ROW(rows, generation);
	rows->issue[row] = name;
	rows->is_of_capture[row] = is_of_capture;
}

static void add_issues(struct issue_rows *rows, struct lm_strings *strings,
		       const struct lm_rt_generation *generation)
{
	for (unsigned issue = 0; issue < LM_RT_ISSUES; issue++) {
		const struct lm_rt_issue_info *info = &lm_rt_issues[issue];
		if ((generation->issues & LM_RT_BIT(issue)) && info->kind != LM_RT_OF_VERDICT)
			add_issue(rows, generation, lm_intern_text(strings, info->name),
				  info->kind == LM_RT_OF_CAPTURE);
	}
	for (unsigned kind = 0; kind < LM_RT_VIOLATIONS; kind++)
		if (generation->violation_kinds & LM_RT_BIT(kind))
			add_issue(rows, generation,
				  lm_intern_text(strings, lm_rt_violations[kind].name), false);
}

static void fill_issues(const struct lm_rt_ledger *ledger, void *table)
{
	struct lm_strings *strings = ledger->events.trace->strings;
	add_issues(table, strings,
		   &(struct lm_rt_generation){ LM_NONE, LM_NULL_I64, LM_NULL_I64,
					       .issues = ledger->issues });
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations)
		add_issues(table, strings, generation);
}

LM_ROWS(generation_rows, KEY_COLUMNS, (latest_counters, ID), (is_qualified, I8));

static void fill_generations(const struct lm_rt_ledger *ledger, void *table)
{
	struct generation_rows *rows = table;
	uint32_t own_rules = lm_rt_issues_of(LM_RT_OF_VERDICT);
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		uint32_t row = ADD_ROW(rows, generation);
		if (generation->latest_counters)
			rows->latest_counters[row] = generation->latest_counters->slice;
		rows->is_qualified[row] =
			!(generation->reasons & ~own_rules) && !generation->violations.count;
	}
}

int lm_rt_views_ledger(struct lm_rt_views *views, struct lm_error *err,
		       const struct lm_rt_ledger **ret)
{
	int rc = views->ledger ? 0 : lm_rt_ledger_create(views->trace, err, &views->ledger);
	if (!rc)
		*ret = views->ledger;
	return rc;
}

/* In the order of `tables`. */
static void (*const fills[])(const struct lm_rt_ledger *ledger, void *table) = {
	fill_events, fill_blocks, fill_violations, fill_issues, fill_generations,
};

static int fill(const struct lm_table_job *job)
{
	const struct lm_rt_ledger *ledger;
	int rc = lm_rt_views_ledger(job->context, job->err, &ledger);
	if (!rc)
		fills[job->place](ledger, job->rows);
	return rc;
}

static const struct lm_computed_table tables[] = {
	LM_COMPUTED("_gpu_audio_event", event_rows, fill),
	LM_COMPUTED("_gpu_audio_block", block_rows, fill),
	LM_COMPUTED("_gpu_audio_violation", violation_rows, fill),
	LM_COMPUTED("_gpu_audio_issue", issue_rows, fill),
	LM_COMPUTED("_gpu_audio_generation", generation_rows, fill),
};

int lm_rt_views_create(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err,
		       struct lm_rt_views **ret)
{
	struct lm_rt_views *views = calloc(1, sizeof(*views));
	if (!views)
		return lm_fail_memory(err);
	views->trace = trace;
	int rc = lm_sql_add_computed(sql, tables, LM_COUNT(tables), views, err);
	if (rc)
		lm_rt_views_destroy(views);
	else
		*ret = views;
	return rc;
}

void lm_rt_views_destroy(struct lm_rt_views *views)
{
	if (views)
		lm_rt_ledger_destroy(views->ledger);
	free(views);
}
