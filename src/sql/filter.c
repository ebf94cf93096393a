/* filter.c - a constraint's meaning in SQLite, kept when it becomes a test. */
#include "sql/filter.h"

#include <strings.h>
#include <wchar.h>

#define LEAST_KEY (LM_NULL_KEY + 1)
#define TWO_TO_THE_63 0x1p63

/* A slot of lm_match_memory holds a test's kind and operand, the string tested, and the answer. */
#define OPERAND_BITS 30
#define STRING_BITS 31

/* Where a value lies among a column's keys. */
struct position {
	int64_t key; /* the highest that is not above the value; LM_NULL_KEY if all are */
	bool is_exact;
};

static enum lm_fit fit_on_numbers(int operation)
{
	switch (operation) {
	case SQLITE_INDEX_CONSTRAINT_EQ:
	case SQLITE_INDEX_CONSTRAINT_IS:
	case SQLITE_INDEX_CONSTRAINT_NE:
	case SQLITE_INDEX_CONSTRAINT_LT:
	case SQLITE_INDEX_CONSTRAINT_LE:
	case SQLITE_INDEX_CONSTRAINT_GT:
	case SQLITE_INDEX_CONSTRAINT_GE:
		return LM_FIT_EXACT;
	default:
		return LM_FIT_NONE;
	}
}

enum lm_fit lm_constraint_fit(const struct lm_sql_column *column, int operation,
			      sqlite3_value *literal, const char *collation)
{
	if (operation == SQLITE_INDEX_CONSTRAINT_ISNULL ||
	    operation == SQLITE_INDEX_CONSTRAINT_ISNOTNULL)
		return LM_FIT_EXACT;
	bool is_text = column->storage == LM_STORAGE_STR;
	if (!is_text && column->storage != LM_STORAGE_MIXED)
		return fit_on_numbers(operation);

	bool is_certain = is_text && literal && sqlite3_value_type(literal) == SQLITE_TEXT;
	bool is_binary = !strcasecmp(collation, "BINARY");
	switch (operation) {
	case SQLITE_INDEX_CONSTRAINT_EQ:
	case SQLITE_INDEX_CONSTRAINT_IS:
		return !is_binary ? LM_FIT_NONE : is_certain ? LM_FIT_EXACT : LM_FIT_LOOSE;
	case SQLITE_INDEX_CONSTRAINT_GLOB:
		return !is_text ? LM_FIT_NONE : is_certain ? LM_FIT_EXACT : LM_FIT_LOOSE;
	case SQLITE_INDEX_CONSTRAINT_LIKE: /* a pragma can make it stricter */
		return is_text ? LM_FIT_LOOSE : LM_FIT_NONE;
	/* SQLite derives these two from GLOB 'prefix*', and tests that again unless they are taken.
	 */
	case SQLITE_INDEX_CONSTRAINT_GE:
	case SQLITE_INDEX_CONSTRAINT_LT:
		return is_certain && is_binary ? LM_FIT_EXACT : LM_FIT_NONE;
	default:
		return LM_FIT_NONE;
	}
}

static struct position place_integer(const struct lm_sql_column *column, int64_t value)
{
	if (column->storage != LM_STORAGE_F64)
		return (struct position){ value, value != LM_NULL_KEY };
	double nearest = (double)value;
	bool is_above = nearest >= TWO_TO_THE_63 || (int64_t)nearest > value;
	return (struct position){ lm_key_of_real(is_above ? nextafter(nearest, -INFINITY)
							  : nearest),
				  !is_above && (int64_t)nearest == value };
}

static struct position place_real(const struct lm_sql_column *column, double value)
{
	if (column->storage == LM_STORAGE_F64)
		return (struct position){ lm_key_of_real(value), true };
	if (value >= TWO_TO_THE_63 || value <= -TWO_TO_THE_63)
		return (struct position){ value > 0 ? INT64_MAX : LM_NULL_KEY, false };
	return (struct position){ (int64_t)floor(value), floor(value) == value };
}

/* Beside a column of numbers, text that looks like a number is one; other text is above all. */
static bool place_among_numbers(const struct lm_sql_column *column, sqlite3_value *value, int type,
				struct position *ret)
{
	sqlite3_value *copy = NULL;
	if (type == SQLITE_TEXT) {
		value = copy = sqlite3_value_dup(value);
		if (!copy)
			return false;
		type = sqlite3_value_numeric_type(copy);
	}
	if (type == SQLITE_INTEGER)
		*ret = place_integer(column, sqlite3_value_int64(value));
	else if (type == SQLITE_FLOAT)
		*ret = place_real(column, sqlite3_value_double(value));
	else
		*ret = (struct position){ INT64_MAX, false };
	if (copy)
		sqlite3_value_free(copy);
	return true;
}

static void add_range(struct lm_filter *filter, struct lm_sql_column *column, int64_t low,
		      int64_t high)
{
	for (struct lm_sql_test *test = filter->tests; test < filter->tests + filter->count;
	     test++) {
		if (test->column == column && test->kind == LM_TEST_RANGE) {
			test->low = LM_MAX(test->low, low);
			test->high = LM_MIN(test->high, high);
			return;
		}
	}
	filter->tests[filter->count++] = (struct lm_sql_test){ column, LM_TEST_RANGE, low, high };
}

static void add_nothing(struct lm_filter *filter, struct lm_sql_column *column)
{
	add_range(filter, column, INT64_MAX, LM_NULL_KEY);
}

static void add_comparison(struct lm_filter *filter, struct lm_sql_column *column, int operation,
			   struct position at)
{
	switch (operation) {
	case SQLITE_INDEX_CONSTRAINT_LE:
		add_range(filter, column, LEAST_KEY, at.key);
		break;
	case SQLITE_INDEX_CONSTRAINT_LT:
		add_range(filter, column, LEAST_KEY, at.key - at.is_exact);
		break;
	case SQLITE_INDEX_CONSTRAINT_GE:
	case SQLITE_INDEX_CONSTRAINT_GT:
		if (operation == SQLITE_INDEX_CONSTRAINT_GE && at.is_exact)
			add_range(filter, column, at.key, INT64_MAX);
		else if (at.key < INT64_MAX)
			add_range(filter, column, at.key + 1, INT64_MAX);
		else
			add_nothing(filter, column);
		break;
	case SQLITE_INDEX_CONSTRAINT_NE:
		if (at.is_exact)
			filter->tests[filter->count++] =
				(struct lm_sql_test){ column, LM_TEST_EXCEPT, at.key, at.key };
		else
			add_range(filter, column, LEAST_KEY, INT64_MAX);
		break;
	default:
		if (at.is_exact)
			add_range(filter, column, at.key, at.key);
		else
			add_nothing(filter, column);
	}
}

/* An absent span when out of memory. */
static struct lm_span text_of(sqlite3_value *value)
{
	const char *text = (const char *)sqlite3_value_text(value);
	return (struct lm_span){ text, (size_t)sqlite3_value_bytes(value) };
}

/* A pattern that is no text is left to SQLite. */
static bool add_text_test(struct lm_filter *filter, struct lm_sql_column *column, int operation,
			  sqlite3_value *value, int type)
{
	static const enum lm_test_kind kinds[] = {
		[SQLITE_INDEX_CONSTRAINT_GLOB] = LM_TEST_GLOB,
		[SQLITE_INDEX_CONSTRAINT_LIKE] = LM_TEST_LIKE,
		[SQLITE_INDEX_CONSTRAINT_GE] = LM_TEST_FROM,
		[SQLITE_INDEX_CONSTRAINT_LT] = LM_TEST_BEFORE,
	};
	if (type != SQLITE_TEXT)
		return true;
	lm_str text = lm_intern(filter->relation->strings, text_of(value));
	filter->tests[filter->count++] =
		(struct lm_sql_test){ column, kinds[operation], text, text };
	return text != LM_STR_NULL && text < 1u << OPERAND_BITS;
}

static bool add_text_equality(struct lm_filter *filter, struct lm_sql_column *column,
			      sqlite3_value *value, int type)
{
	/* A real may be compared as its rounded text, which no key foretells. */
	if (type == SQLITE_BLOB || type == SQLITE_FLOAT)
		return true;
	int64_t key;
	if (type == SQLITE_TEXT) {
		struct lm_span text = text_of(value);
		if (!text.at)
			return false;
		lm_str id = lm_strings_find(filter->relation->strings, text);
		if (column->storage == LM_STORAGE_STR) {
			add_range(filter, column, id, id);
			return true;
		}
		key = lm_loose_key_of_text(text.at, id);
	} else {
		key = lm_loose_key_of_number((double)sqlite3_value_int64(value));
	}
	struct lm_sql_column *loose = lm_relation_loose_column(filter->relation, column);
	if (loose)
		add_range(filter, loose, key, key);
	return loose;
}

bool lm_filter_add(struct lm_filter *filter, struct lm_sql_column *column, int operation,
		   sqlite3_value *value)
{
	if (operation == SQLITE_INDEX_CONSTRAINT_ISNOTNULL) {
		add_range(filter, column, LEAST_KEY, INT64_MAX);
		return true;
	}
	bool wants_null = operation == SQLITE_INDEX_CONSTRAINT_ISNULL;
	int type = wants_null ? SQLITE_NULL : sqlite3_value_type(value);
	if (type == SQLITE_NULL) {
		if (wants_null || operation == SQLITE_INDEX_CONSTRAINT_IS)
			add_range(filter, column, LM_NULL_KEY, LM_NULL_KEY);
		else
			add_nothing(filter, column);
		return true;
	}
	if (column->storage == LM_STORAGE_STR || column->storage == LM_STORAGE_MIXED)
		return lm_is_equality(operation)
			       ? add_text_equality(filter, column, value, type)
			       : add_text_test(filter, column, operation, value, type);

	struct position at;
	if (!place_among_numbers(column, value, type, &at))
		return false;
	add_comparison(filter, column, operation, at);
	return true;
}

bool lm_filter_add_sum(struct lm_filter *filter, struct lm_sql_column *a,
		       const struct lm_sql_column *b, int operation, sqlite3_value *value)
{
	/* Unlike a column, a sum does not turn text into a number. */
	int type = sqlite3_value_type(value);
	if (type == SQLITE_TEXT || type == SQLITE_BLOB)
		return true;
	struct lm_sql_column *sum = lm_relation_sum_column(filter->relation, a, b);
	return sum && (!lm_holds_numbers(sum) || lm_filter_add(filter, sum, operation, value));
}

static bool test_text(const struct lm_filter *filter, const struct lm_sql_test *test, lm_str id)
{
	struct lm_span operand = lm_str_span(filter->relation->strings, (lm_str)test->low);
	struct lm_span text = lm_str_span(filter->relation->strings, id);
	if (test->kind == LM_TEST_GLOB)
		return !sqlite3_strglob(operand.at, text.at);
	if (test->kind == LM_TEST_LIKE)
		return !sqlite3_strlike(operand.at, text.at, 0);
	return (lm_compare_texts(text, operand) < 0) == (test->kind == LM_TEST_BEFORE);
}

/* The keep functions write the rows that pass to `out`, which may be the array that they read, and
 * count them. Their loops avoid branches that depend on the rows. */

LM_ALWAYS_INLINE uint32_t keep_matching(const struct lm_filter *filter,
					const struct lm_sql_test *test, struct lm_rows rows,
					uint32_t *out)
{
	const lm_str *ids = test->column->values;
	uint64_t *slots = filter->matches->slots;
	uint64_t pattern =
		(uint64_t)(test->kind - LM_TEST_GLOB) << OPERAND_BITS | (uint64_t)test->low;
	uint64_t question = pattern << (STRING_BITS + 1) | 1, shift = pattern * 0x9e3779b1u;
	size_t count = 0;
	for (size_t i = rows.first; i < rows.end; i++) {
		uint32_t row = lm_rows_at(rows, (uint32_t)i);
		uint64_t id = ids[row], *slot = &slots[(id + shift) % LM_MATCH_SLOTS];
		uint64_t is_refused = *slot ^ (question + 2 * id);
		if (LM_UNLIKELY(is_refused > 1)) {
			is_refused = !id || !test_text(filter, test, (lm_str)id);
			*slot = (question + 2 * id) ^ is_refused;
		}
		out[count] = row;
		count += 1 - is_refused;
	}
	return (uint32_t)count;
}

static uint32_t keep_by_key(struct lm_sql_test test, struct lm_rows rows, uint32_t *out)
{
	int64_t keys[LM_BLOCK_ROWS];
	lm_rows_keys(rows, test.column, keys);
	uint32_t count = 0;
	for (uint32_t i = 0; i < lm_rows_count(rows); i++) {
		bool is_inside = (keys[i] >= test.low) & (keys[i] <= test.high);
		out[count] = lm_rows_at(rows, rows.first + i);
		count += test.kind == LM_TEST_RANGE ? is_inside
						    : !is_inside & (keys[i] != LM_NULL_KEY);
	}
	return count;
}

static bool seeks_one_id(const struct lm_sql_test *test)
{
	enum lm_storage storage = test->column->storage;
	return (storage == LM_STORAGE_ID || storage == LM_STORAGE_STR) &&
	       test->kind == LM_TEST_RANGE && test->low == test->high && test->low > 0 &&
	       test->low < INT32_MAX;
}

/* For consecutive rows. The C library searches 32-bit values with vector instructions. */
static uint32_t keep_one_id(const struct lm_sql_test *test, struct lm_rows rows, uint32_t *out)
{
	_Static_assert(sizeof(wchar_t) == sizeof(uint32_t), "wmemchr must compare ids");
	const wchar_t *ids = test->column->values, *end = ids + rows.end;
	uint32_t count = 0;
	for (const wchar_t *at = ids + rows.first;
	     (at = wmemchr(at, (wchar_t)test->low, (size_t)(end - at))); at++)
		out[count++] = (uint32_t)(at - ids);
	return count;
}

static uint32_t keep(const struct lm_filter *filter, const struct lm_sql_test *test,
		     struct lm_rows rows, uint32_t *out)
{
	/* A scan of consecutive rows gets a loop of its own. */
	if (test->kind >= LM_TEST_GLOB && !rows.array)
		return keep_matching(filter, test, (struct lm_rows){ NULL, rows.first, rows.end },
				     out);
	if (test->kind >= LM_TEST_GLOB)
		return keep_matching(filter, test, rows, out);
	if (!rows.array && seeks_one_id(test))
		return keep_one_id(test, rows, out);
	return keep_by_key(*test, rows, out);
}

uint32_t lm_filter_apply(const struct lm_filter *filter, struct lm_rows rows, uint32_t *out)
{
	uint32_t tested = lm_rows_count(rows);
	for (size_t i = 0; i < filter->count && lm_rows_count(rows); i++)
		rows = (struct lm_rows){ out, 0, keep(filter, &filter->tests[i], rows, out) };

	for (const struct lm_sql_test *test = filter->tests; test < filter->tests + filter->count;
	     test++) {
		if (test->kind == LM_TEST_RANGE && test->low == test->high)
			test->column->scanned += tested;
		if (test->payer)
			test->payer->wasted += tested - lm_rows_count(rows);
	}
	return lm_rows_count(rows);
}

struct lm_rows lm_filter_next(struct lm_filter *filter, struct lm_rows *candidates, bool from_back,
			      uint32_t *block)
{
	if (!filter->count)
		return lm_rows_take(candidates, UINT32_MAX, false);
	struct lm_rows passed = { block };
	while (!passed.end && lm_rows_count(*candidates) &&
	       !lm_stop_after(filter->relation->stop, filter->block_size)) {
		uint32_t before = lm_rows_count(*candidates);
		if (filter->wanted_count)
			lm_extents_skip(filter->wanted, filter->wanted_count, from_back,
					candidates);
		if (lm_rows_count(*candidates) < before)
			filter->block_size = LM_LEAF_ROWS;
		passed.end = lm_filter_apply(
			filter, lm_rows_take(candidates, filter->block_size, from_back), block);
		filter->block_size = LM_MIN(filter->block_size * 2, LM_BLOCK_ROWS);
	}
	return passed;
}
