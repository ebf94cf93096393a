#include "realtime/views.h"

#include <stdlib.h>

/* Every table begins with the key of a generation. */
struct keyed_rows {
	struct lm_table table;
	uint32_t *upid;
	int64_t *engine_id, *generation;
};

#define KEY_COLUMNS \
	LM_COLUMN(struct keyed_rows, upid, ID, 0), \
		LM_COLUMN(struct keyed_rows, engine_id, I64, 0), \
		LM_COLUMN(struct keyed_rows, generation, I64, 0)

/* The row's other columns are NULL. */
static uint32_t add_row(struct keyed_rows *rows, const struct lm_rt_generation *generation)
{
	uint32_t row = lm_table_add_null(&rows->table);
	rows->upid[row] = generation->upid;
	rows->engine_id[row] = generation->engine_id;
	rows->generation[row] = generation->generation;
	return row;
}

struct event_rows {
	struct keyed_rows key;
	uint32_t *slice_id, *arg_set_id;
	int64_t *ts, *dur, *sequence;
	lm_str *name;
};

static const struct lm_column event_columns[] = {
	KEY_COLUMNS,
	LM_COLUMN(struct event_rows, slice_id, ID, LM_COLUMN_SORTED),
	LM_COLUMN(struct event_rows, arg_set_id, ID, 0),
	LM_COLUMN(struct event_rows, ts, I64, 0),
	LM_COLUMN(struct event_rows, dur, I64, 0),
	LM_COLUMN(struct event_rows, sequence, I64, 0),
	LM_COLUMN(struct event_rows, name, STR, 0),
};

static void fill_events(const struct lm_rt_ledger *ledger, void *table)
{
	struct event_rows *rows = table;
	const struct lm_slices *slices = &ledger->events.trace->slices;
	lm_vec_for_each(const struct lm_rt_event, event, &ledger->events.all) {
		uint32_t row = lm_table_add(&rows->key.table);
		rows->key.upid[row] = event->upid;
		rows->key.engine_id[row] = event->engine_id;
		rows->key.generation[row] = event->generation;
		rows->slice_id[row] = event->slice;
		rows->arg_set_id[row] = slices->arg_set_id[event->slice];
		rows->ts[row] = slices->ts[event->slice];
		rows->dur[row] = slices->dur[event->slice];
		rows->sequence[row] = event->sequence;
		rows->name[row] = slices->name[event->slice];
	}
}

struct block_rows {
	struct keyed_rows key;
	int64_t *sequence, *ts;
	int8_t *gpu_work_admitted, *output_eligible, *gpu_elapsed_available;
	lm_str *gpu_terminal, *gpu_reason, *outcome, *delivery, *delivery_reason;
	int64_t *durations[LM_RT_DURATIONS];
};

#define DURATION_COLUMN(name, field) \
	{ \
		name, offsetof(struct block_rows, durations[(field)-LM_AUDIO_ADMISSION_NS]), \
			LM_COLUMN_I64 \
	}

static const struct lm_column block_columns[] = {
	KEY_COLUMNS,
	LM_COLUMN(struct block_rows, sequence, I64, 0),
	LM_COLUMN(struct block_rows, ts, I64, 0),
	LM_COLUMN(struct block_rows, gpu_work_admitted, I8, 0),
	LM_COLUMN(struct block_rows, output_eligible, I8, 0),
	LM_COLUMN(struct block_rows, gpu_elapsed_available, I8, 0),
	LM_COLUMN(struct block_rows, gpu_terminal, STR, 0),
	LM_COLUMN(struct block_rows, gpu_reason, STR, 0),
	LM_COLUMN(struct block_rows, outcome, STR, 0),
	LM_COLUMN(struct block_rows, delivery, STR, 0),
	LM_COLUMN(struct block_rows, delivery_reason, STR, 0),
	DURATION_COLUMN("admission_ns", LM_AUDIO_ADMISSION_NS),
	DURATION_COLUMN("encode_ns", LM_AUDIO_ENCODE_NS),
	DURATION_COLUMN("pre_submit_ns", LM_AUDIO_PRE_SUBMIT_NS),
	DURATION_COLUMN("submit_call_ns", LM_AUDIO_SUBMIT_CALL_NS),
	DURATION_COLUMN("submit_to_observed_ns", LM_AUDIO_SUBMIT_TO_OBSERVED_NS),
	DURATION_COLUMN("scheduled_to_observed_ns", LM_AUDIO_SCHEDULED_TO_OBSERVED_NS),
	DURATION_COLUMN("gpu_elapsed_ns", LM_AUDIO_GPU_ELAPSED_NS),
};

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
	for (size_t i = 0; i < LM_RT_DURATIONS; i++)
		rows->durations[i][row] = block->terminal->durations[i];
}

static void fill_blocks(const struct lm_rt_ledger *ledger, void *table)
{
	struct block_rows *rows = table;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations)
		lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks)
			set_block(rows, add_row(&rows->key, generation), block);
}

struct violation_rows {
	struct keyed_rows key;
	lm_str *violation;
	int64_t *sequence, *identity_rows;
};

static const struct lm_column violation_columns[] = {
	KEY_COLUMNS,
	LM_COLUMN(struct violation_rows, violation, STR, 0),
	LM_COLUMN(struct violation_rows, sequence, I64, 0),
	LM_COLUMN(struct violation_rows, identity_rows, I64, 0),
};

static void fill_violations(const struct lm_rt_ledger *ledger, void *table)
{
	struct violation_rows *rows = table;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		lm_vec_for_each(const struct lm_rt_violation, violation, &generation->violations) {
			uint32_t row = add_row(&rows->key, generation);
			rows->violation[row] =
				lm_intern_text(ledger->events.trace->strings,
					       lm_rt_violations[violation->kind].name);
			rows->sequence[row] = violation->sequence;
			if (violation->rows)
				rows->identity_rows[row] = violation->rows;
		}
	}
}

struct issue_rows {
	struct keyed_rows key;
	lm_str *issue;
	int8_t *is_of_capture;
};

static const struct lm_column issue_columns[] = {
	KEY_COLUMNS,
	LM_COLUMN(struct issue_rows, issue, STR, 0),
	LM_COLUMN(struct issue_rows, is_of_capture, I8, 0),
};

static void add_issue(struct issue_rows *rows, const struct lm_rt_generation *generation,
		      lm_str name, bool is_of_capture)
{
	uint32_t row = add_row(&rows->key, generation);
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

struct generation_rows {
	struct keyed_rows key;
	uint32_t *latest_counters;
	int8_t *is_qualified;
};

static const struct lm_column generation_columns[] = {
	KEY_COLUMNS,
	LM_COLUMN(struct generation_rows, latest_counters, ID, 0),
	LM_COLUMN(struct generation_rows, is_qualified, I8, 0),
};

static void fill_generations(const struct lm_rt_ledger *ledger, void *table)
{
	struct generation_rows *rows = table;
	uint32_t own_rules = lm_rt_issues_of(LM_RT_OF_VERDICT);
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		uint32_t row = add_row(&rows->key, generation);
		if (generation->latest_counters)
			rows->latest_counters[row] = generation->latest_counters->slice;
		rows->is_qualified[row] =
			!(generation->reasons & ~own_rules) && !generation->violations.count;
	}
}

static const struct view_layout {
	const char *name;
	const struct lm_column *columns;
	size_t column_count;
	void (*fill)(const struct lm_rt_ledger *ledger, void *table);
} layouts[] = {
	{ "_gpu_audio_event", event_columns, LM_COUNT(event_columns), fill_events },
	{ "_gpu_audio_block", block_columns, LM_COUNT(block_columns), fill_blocks },
	{ "_gpu_audio_violation", violation_columns, LM_COUNT(violation_columns), fill_violations },
	{ "_gpu_audio_issue", issue_columns, LM_COUNT(issue_columns), fill_issues },
	{ "_gpu_audio_generation", generation_columns, LM_COUNT(generation_columns),
	  fill_generations },
};

struct offer {
	struct lm_rt_views *views;
	const struct view_layout *layout;
	union {
		struct lm_table table;
		struct event_rows events;
		struct block_rows blocks;
		struct violation_rows violations;
		struct issue_rows issues;
		struct generation_rows generations;
	} rows;
};

struct lm_rt_views {
	struct lm_trace *trace;
	struct lm_rt_ledger *ledger; /* NULL until it is needed */
	struct offer offers[LM_COUNT(layouts)];
};

int lm_rt_views_ledger(struct lm_rt_views *views, struct lm_error *err,
		       const struct lm_rt_ledger **ret)
{
	int rc = views->ledger ? 0 : lm_rt_ledger_create(views->trace, err, &views->ledger);
	if (!rc)
		*ret = views->ledger;
	return rc;
}

static int fill(void *context, struct lm_error *err)
{
	struct offer *offer = context;
	struct lm_rt_views *views = offer->views;
	const struct lm_rt_ledger *ledger;
	int rc = lm_rt_views_ledger(views, err, &ledger);
	if (rc)
		return rc;
	offer->layout->fill(ledger, &offer->rows);
	bool failed = offer->rows.table.failed || lm_strings_failed(views->trace->strings);
	return failed ? lm_fail_memory(err) : 0;
}

static int add_table(struct lm_sql *sql, struct offer *offer, struct lm_error *err)
{
	const struct view_layout *layout = offer->layout;
	if (!lm_table_init(&offer->rows.table, layout->columns, layout->column_count))
		return lm_fail_memory(err);
	return lm_sql_add_table(sql, layout->name, &offer->rows.table, fill, offer, err);
}

int lm_rt_views_create(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err,
		       struct lm_rt_views **ret)
{
	struct lm_rt_views *views = calloc(1, sizeof(*views));
	if (!views)
		return lm_fail_memory(err);
	views->trace = trace;
	int rc = 0;
	for (size_t i = 0; !rc && i < LM_COUNT(layouts); i++) {
		views->offers[i].views = views;
		views->offers[i].layout = &layouts[i];
		rc = add_table(sql, &views->offers[i], err);
	}
	if (rc)
		lm_rt_views_destroy(views);
	else
		*ret = views;
	return rc;
}

void lm_rt_views_destroy(struct lm_rt_views *views)
{
	if (!views)
		return;
	for (size_t i = 0; i < LM_COUNT(views->offers); i++)
		lm_table_deinit(&views->offers[i].rows.table);
	lm_rt_ledger_destroy(views->ledger);
	free(views);
}
