/* filter.c - a constraint's meaning in SQLite, kept when it becomes a test. */
#include "sql/filter.h"

#include <strings.h>

#define LEAST_KEY (LM_NULL_KEY + 1)
#define TWO_TO_THE_63 0x1p63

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
	if (is_text && operation == SQLITE_INDEX_CONSTRAINT_GLOB)
		return literal && sqlite3_value_type(literal) == SQLITE_TEXT ? LM_FIT_EXACT
									     : LM_FIT_LOOSE;
	/* A pragma can make LIKE stricter. */
	if (is_text && operation == SQLITE_INDEX_CONSTRAINT_LIKE)
		return LM_FIT_LOOSE;
	/* That leaves out !=, whose collation SQLite does not report. */
	if (!lm_is_equality(operation) || strcasecmp(collation, "BINARY") != 0)
		return LM_FIT_NONE;
	return is_text && literal && sqlite3_value_type(literal) == SQLITE_TEXT ? LM_FIT_EXACT
										: LM_FIT_LOOSE;
}

static struct position place_integer(const struct lm_sql_column *column, int64_t value)
{
	if (column->storage != LM_STORAGE_F64)
		return (struct position){ value, value != LM_NULL_KEY };
	double nearest = (double)value;
	bool is_above = nearest >= TWO_TO_THE_63 || (int64_t)nearest > value;
	return (struct position){ lm_key_of_real(is_above ? nextafter(nearest, -INFINITY) : nearest),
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
	for (struct lm_test *test = filter->tests; test < filter->tests + filter->count; test++) {
		if (test->column == column && test->kind == LM_TEST_RANGE) {
			test->low = LM_MAX(test->low, low);
			test->high = LM_MIN(test->high, high);
			return;
		}
	}
	filter->tests[filter->count++] = (struct lm_test){ column, LM_TEST_RANGE, low, high };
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
				(struct lm_test){ column, LM_TEST_EXCEPT, at.key, at.key };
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
static bool add_pattern(struct lm_filter *filter, struct lm_sql_column *column,
			enum lm_test_kind kind, sqlite3_value *value, int type)
{
	if (type != SQLITE_TEXT)
		return true;
	lm_str pattern = lm_intern(filter->relation->strings, text_of(value));
	filter->tests[filter->count++] = (struct lm_test){ column, kind, pattern, pattern };
	return pattern != LM_STR_NULL;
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
	if (operation == SQLITE_INDEX_CONSTRAINT_GLOB)
		return add_pattern(filter, column, LM_TEST_GLOB, value, type);
	if (operation == SQLITE_INDEX_CONSTRAINT_LIKE)
		return add_pattern(filter, column, LM_TEST_LIKE, value, type);
	if (column->storage == LM_STORAGE_STR || column->storage == LM_STORAGE_MIXED)
		return add_text_equality(filter, column, value, type);

	struct position at;
	if (!place_among_numbers(column, value, type, &at))
		return false;
	add_comparison(filter, column, operation, at);
	return true;
}

static bool match_text(const struct lm_filter *filter, const struct lm_test *test, lm_str id)
{
	const char *pattern = lm_str_text(filter->relation->strings, (lm_str)test->low);
	const char *text = lm_str_text(filter->relation->strings, id);
	if (test->kind == LM_TEST_LIKE)
		return !sqlite3_strlike(pattern, text, 0);
	return !sqlite3_strglob(pattern, text);
}

/* A slot holds the question above its lowest bit, and the answer in it. */
static inline bool matches(const struct lm_filter *filter, const struct lm_test *test, uint32_t row)
{
	lm_str id = ((const lm_str *)test->column->values)[row];
	uint64_t pattern = (uint64_t)test->low << 1 | (test->kind == LM_TEST_LIKE);
	uint64_t question = pattern << 31 | id;
	uint64_t *slot = &filter->matches->slots[(id + pattern * 0x9e3779b1u) % LM_MATCH_SLOTS];
	if (LM_UNLIKELY(*slot >> 1 != question))
		*slot = question << 1 | (id && match_text(filter, test, id));
	return *slot & 1;
}

static inline bool passes(const struct lm_filter *filter, uint32_t row)
{
	for (size_t i = 0; i < filter->count; i++) {
		const struct lm_test *test = &filter->tests[i];
		if (test->kind >= LM_TEST_GLOB) {
			if (!matches(filter, test, row))
				return false;
			continue;
		}
		int64_t key = lm_key(test->column, row);
		bool is_inside = key >= test->low && key <= test->high;
		if (test->kind == LM_TEST_RANGE ? !is_inside : is_inside || key == LM_NULL_KEY)
			return false;
	}
	return true;
}

bool lm_filter_passes(const struct lm_filter *filter, uint32_t row)
{
	return passes(filter, row);
}

void lm_filter_skip(const struct lm_filter *filter, struct lm_rows *rows, bool from_back)
{
	struct lm_rows left = *rows;
	if (from_back) {
		while (left.first < left.end && !passes(filter, lm_rows_at(left, left.end - 1)))
			left.end--;
	} else {
		while (left.first < left.end && !passes(filter, lm_rows_at(left, left.first)))
			left.first++;
	}
	*rows = left;
}
