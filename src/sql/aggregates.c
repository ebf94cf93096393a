/* aggregates.c - percentiles and LAST_NON_NULL, as aggregates and over windows. */
#include <stdlib.h>

#include "base/sort.h"
#include "sql/functions.h"

struct percentile_kind {
	const char *name;
	double whole; /* the second argument that means the greatest value; 0 if there is none */
	bool is_discrete;
};

static const struct percentile_kind percentile_kinds[] = {
	{ "percentile", 100 },
	{ "percentile_cont", 1 },
	{ "percentile_disc", 1, true },
	{ "median", 0 },
};

/* A window asks for a result after every row, so from its first on the keys are kept in order. */
struct percentile {
	LM_VEC(int64_t) keys;
	double fraction;
	bool has_fraction, is_sorted;
};

static bool is_number(sqlite3_value *value)
{
	int type = sqlite3_value_numeric_type(value);
	return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add_to_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	const struct percentile_kind *kind = sqlite3_user_data(context);
	struct percentile *sample = sqlite3_aggregate_context(context, sizeof(*sample));
	if (!sample || !lm_vec_reserve(&sample->keys, sample->keys.count + 1)) {
		sqlite3_result_error_nomem(context);
		return;
	}
	double fraction = count == 1 ? 0.5
			  : is_number(arguments[1])
				  ? sqlite3_value_double(arguments[1]) / kind->whole
				  : NAN;
	if (!(fraction >= 0 && fraction <= 1) ||
	    (sample->has_fraction && fraction != sample->fraction)) {
		lm_sql_result_error(context,
				    "the second argument must be one number from 0 to %g in: %s",
				    kind->whole, kind->name);
		return;
	}
	sample->fraction = fraction;
	sample->has_fraction = true;
	if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	if (!is_number(arguments[0]) || isinf(sqlite3_value_double(arguments[0]))) {
		lm_sql_result_error(context, "a value is not a finite number in: %s", kind->name);
		return;
	}
	int64_t *keys = sample->keys.items,
		key = lm_key_of_real(sqlite3_value_double(arguments[0]));
	size_t size = sample->keys.count++;
	size_t at = sample->is_sorted ? lm_lower_bound(keys, size, key + 1) : size;
	memmove(keys + at + 1, keys + at, (size - at) * sizeof(*keys));
	keys[at] = key;
}

static int compare_keys(const void *a, const void *b)
{
	return (*(const int64_t *)a > *(const int64_t *)b) -
	       (*(const int64_t *)a < *(const int64_t *)b);
}

static struct percentile *sorted_sample(sqlite3_context *context)
{
	struct percentile *sample = sqlite3_aggregate_context(context, 0);
	if (!sample || !sample->keys.count)
		return NULL;
	if (!sample->is_sorted)
		qsort(sample->keys.items, sample->keys.count, sizeof(int64_t), compare_keys);
	sample->is_sorted = true;
	return sample;
}

static void take_from_sample(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct percentile *sample = sorted_sample(context);
	if (!sample || !is_number(arguments[0]))
		return;
	int64_t *keys = sample->keys.items,
		key = lm_key_of_real(sqlite3_value_double(arguments[0]));
	size_t at = lm_lower_bound(keys, --sample->keys.count, key);
	memmove(keys + at, keys + at + 1, (sample->keys.count - at) * sizeof(*keys));
}

static void give_percentile(sqlite3_context *context)
{
	const struct percentile_kind *kind = sqlite3_user_data(context);
	const struct percentile *sample = sorted_sample(context);
	if (!sample)
		return;
	double rank = sample->fraction * (double)(sample->keys.count - 1);
	double below = lm_real_of_key(sample->keys.items[(size_t)floor(rank)]);
	double above = lm_real_of_key(sample->keys.items[(size_t)ceil(rank)]);
	sqlite3_result_double(context, kind->is_discrete
					       ? below
					       : below + (above - below) * (rank - floor(rank)));
}

static void finish_percentile(sqlite3_context *context)
{
	give_percentile(context);
	struct percentile *sample = sqlite3_aggregate_context(context, 0);
	if (sample)
		lm_vec_deinit(&sample->keys);
}

struct last_value {
	sqlite3_value *value;
	int64_t count; /* of the values in the window that are not NULL */
};

static void add_last(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	if (sqlite3_value_type(arguments[0]) == SQLITE_NULL)
		return;
	struct last_value *last = sqlite3_aggregate_context(context, sizeof(*last));
	sqlite3_value *copy = last ? sqlite3_value_dup(arguments[0]) : NULL;
	if (!copy) {
		sqlite3_result_error_nomem(context);
		return;
	}
	sqlite3_value_free(last->value);
	*last = (struct last_value){ copy, last->count + 1 };
}

static void take_first(sqlite3_context *context, int count, sqlite3_value **arguments)
{
	(void)count;
	struct last_value *last = sqlite3_aggregate_context(context, 0);
	if (last && sqlite3_value_type(arguments[0]) != SQLITE_NULL)
		last->count--;
}

static void give_last(sqlite3_context *context)
{
	const struct last_value *last = sqlite3_aggregate_context(context, 0);
	if (last && last->count > 0)
		sqlite3_result_value(context, last->value);
}

static void finish_last(sqlite3_context *context)
{
	give_last(context);
	const struct last_value *last = sqlite3_aggregate_context(context, 0);
	if (last)
		sqlite3_value_free(last->value);
}

int lm_sql_add_aggregates(struct lm_sql *sql, struct lm_error *err)
{
	int status =
		sqlite3_create_window_function(sql->db, "last_non_null", 1, SQLITE_UTF8, NULL,
					       add_last, finish_last, give_last, take_first, NULL);
	for (size_t i = 0; !status && i < LM_COUNT(percentile_kinds); i++) {
		const struct percentile_kind *kind = &percentile_kinds[i];
		status = sqlite3_create_window_function(
			sql->db, kind->name, kind->whole ? 2 : 1, SQLITE_UTF8, (void *)kind,
			add_to_sample, finish_percentile, give_percentile, take_from_sample, NULL);
	}
	return status ? lm_fail_memory(err) : 0;
}
