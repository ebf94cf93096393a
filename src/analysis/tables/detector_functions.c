/* detector_functions.c - the SQL functions that detectors share. */
#include "analysis/family.h"
#include "analysis/tables/window_tables.h"
#include "sql/functions.h"

static bool is_null(sqlite3_value *value)
{
	return sqlite3_value_type(value) == SQLITE_NULL;
}

/* ms(nanoseconds) */
static void ms(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	if (!is_null(values[0]))
		sqlite3_result_double(context, lm_ms(sqlite3_value_double(values[0])));
}

/* ns(milliseconds) */
static void ns(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	double result = sqlite3_value_double(values[0]) * LM_NS_PER_MS;
	result = fmax(fmin(result, (double)LM_LATEST_TIME), -(double)LM_LATEST_TIME);
	if (!is_null(values[0]))
		sqlite3_result_int64(context, llround(result));
}

/* recorded(kind of data) */
static void recorded(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	const struct lm_focus *focus = sqlite3_user_data(context);
	enum lm_data kind = lm_data_named(lm_sql_value_span(values[0]));
	if (kind == LM_DATA_KINDS)
		sqlite3_result_error(context, "recorded() takes a kind of data, such as 'sched'",
				     -1);
	else
		sqlite3_result_int(context, focus->recorded.has[kind]);
}

/* family(name) */
static void family(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	struct lm_names *names = &((struct lm_focus *)sqlite3_user_data(context))->names;
	if (is_null(values[0]))
		return;
	names->scratch.size = 0;
	lm_family(&names->scratch, lm_sql_value_span(values[0]), names->temp_prefix);
	if (names->scratch.failed)
		sqlite3_result_error_nomem(context);
	else
		sqlite3_result_text64(context, lm_buf_span(&names->scratch).at, names->scratch.size,
				      SQLITE_TRANSIENT, SQLITE_UTF8);
}

/* All zero for what is no thread of the process. */
static struct lm_split split_of(sqlite3_context *context, sqlite3_value **values)
{
	const struct lm_focus *focus = sqlite3_user_data(context);
	uint64_t utid = (uint64_t)sqlite3_value_int64(values[0]);
	const struct lm_focus_thread *thread =
		is_null(values[0]) || utid >= focus->subject->threads.count
			? NULL
			: lm_focus_thread(focus, (uint32_t)utid);
	int64_t ts = sqlite3_value_int64(values[1]), end;
	if (!thread || __builtin_add_overflow(ts, sqlite3_value_int64(values[2]), &end))
		return (struct lm_split){ 0 };
	return lm_focus_split(thread, ts, end);
}

/* running(utid, ts, dur) */
static void running(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	sqlite3_result_int64(context, split_of(context, values).running);
}

/* waiting(utid, ts, dur) */
static void waiting(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	sqlite3_result_int64(context, split_of(context, values).waiting);
}

/* The id of a slice on one of the process's threads, else LM_NONE. */
static uint32_t own_slice(const struct lm_focus *focus, sqlite3_value *value)
{
	uint64_t slice = (uint64_t)sqlite3_value_int64(value);
	return is_null(value) || slice >= focus->trace->slices.table.count ||
			       lm_focus_row(focus, (uint32_t)slice) == LM_NONE
		       ? LM_NONE
		       : (uint32_t)slice;
}

/* binder_server(slice_id) */
static void binder_server(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	const struct lm_focus *focus = sqlite3_user_data(context);
	uint32_t call = own_slice(focus, values[0]);
	uint32_t reply =
		call == LM_NONE ? LM_NONE : lm_timelines_flow_target(&focus->why->timelines, call);
	uint32_t utid = reply == LM_NONE ? LM_NONE : lm_slice_utid(focus->trace, reply);
	if (utid == LM_NONE)
		return;
	lm_str name = lm_process_name_of(focus->subject, utid);
	name = name ? name : lm_subject_thread_name(focus->subject, utid);
	sqlite3_result_text(context, lm_str_text(focus->trace->strings, name), -1, SQLITE_STATIC);
}

/* binder_method(slice_id) */
static void binder_method(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	const struct lm_focus *focus = sqlite3_user_data(context);
	const struct lm_trace *trace = focus->trace;
	uint32_t call = own_slice(focus, values[0]);
	uint32_t method = call == LM_NONE ? LM_NONE
					  : lm_binder_interface(&focus->why->walk.clues, call,
								lm_slice_utid(trace, call),
								trace->slices.ts[call]);
	if (method == LM_NONE)
		return;
	struct lm_span name = lm_method_of(lm_str_span(trace->strings, trace->slices.name[method]));
	sqlite3_result_text64(context, name.at, name.size, SQLITE_STATIC, SQLITE_UTF8);
}

/* The state of both aggregates. */
struct best_value {
	sqlite3_value *value;
	double key;
	bool has_rivals;
};

static void keep(sqlite3_context *context, struct best_value *pick, sqlite3_value *value)
{
	sqlite3_value_free(pick->value);
	pick->value = sqlite3_value_dup(value);
	if (!pick->value)
		sqlite3_result_error_nomem(context);
}

static struct best_value *state_of(sqlite3_context *context)
{
	struct best_value *pick = sqlite3_aggregate_context(context, sizeof(*pick));
	if (!pick)
		sqlite3_result_error_nomem(context);
	return pick;
}

/* spelling(name): the group's one name, else its family. */
static void spelling_step(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	struct best_value *pick = state_of(context);
	if (!pick || is_null(values[0]) || pick->has_rivals)
		return;
	if (pick->value)
		pick->has_rivals = !lm_span_equal(lm_sql_value_span(pick->value),
						  lm_sql_value_span(values[0]));
	else
		keep(context, pick, values[0]);
}

/* at_max(value, key): the value of the first row with the largest key. */
static void at_max_step(sqlite3_context *context, int count, sqlite3_value **values)
{
	(void)count;
	struct best_value *pick = state_of(context);
	double key = sqlite3_value_double(values[1]);
	if (!pick || is_null(values[1]) || (pick->value && key <= pick->key))
		return;
	pick->key = key;
	keep(context, pick, values[0]);
}

static void finish_pick(sqlite3_context *context)
{
	struct best_value *pick = sqlite3_aggregate_context(context, 0);
	if (!pick || !pick->value)
		return;
	if (pick->has_rivals)
		family(context, 1, &pick->value);
	else
		sqlite3_result_value(context, pick->value);
	sqlite3_value_free(pick->value);
}

bool lm_offer_functions(struct lm_focus *focus)
{
	typedef void function_fn(sqlite3_context *, int, sqlite3_value **);
	static const struct {
		const char *name;
		int arguments;
		function_fn *scalar, *step;
	} functions[] = {
		{ "ms", 1, ms },
		{ "ns", 1, ns },
		{ "recorded", 1, recorded },
		{ "family", 1, family },
		{ "running", 3, running },
		{ "waiting", 3, waiting },
		{ "binder_server", 1, binder_server },
		{ "binder_method", 1, binder_method },
		{ "spelling", 1, NULL, spelling_step },
		{ "at_max", 2, NULL, at_max_step },
	};
	for (size_t i = 0; i < LM_COUNT(functions); i++)
		if (sqlite3_create_function(lm_sql_database(focus->subject->sql), functions[i].name,
					    functions[i].arguments,
					    SQLITE_UTF8 | SQLITE_DETERMINISTIC, focus,
					    functions[i].scalar, functions[i].step,
					    functions[i].step ? finish_pick : NULL) != SQLITE_OK)
			return false;
	return true;
}
