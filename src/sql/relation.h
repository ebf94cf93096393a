/* relation.h - rows as SQL sees them: named columns, borrowed from a table or stored here.
 *
 * Every value has a key, a 64-bit integer. Equal values have equal keys, NULL has the lowest, and
 * the keys of numbers are in the numbers' order, so filters, indexes and sorting need only one
 * kind of comparison. Mixed columns are the exception: see lm_relation_loose_column().
 */
#ifndef LM_SQL_RELATION_H
#define LM_SQL_RELATION_H

#include <math.h>
#include <sqlite3.h>

#include "base/arena.h"
#include "base/table.h"
#include "base/vec.h"
#include "sql/stop.h"

#define LM_NULL_KEY INT64_MIN
#define LM_TYPE_BIT(sqlite_type) (1u << (sqlite_type))

enum lm_storage {
	LM_STORAGE_I64 = LM_COLUMN_I64,
	LM_STORAGE_I32 = LM_COLUMN_I32,
	LM_STORAGE_I16 = LM_COLUMN_I16,
	LM_STORAGE_I8 = LM_COLUMN_I8,
	LM_STORAGE_ID = LM_COLUMN_ID,
	LM_STORAGE_STR = LM_COLUMN_STR,
	LM_STORAGE_F64 = LM_COLUMN_F64,
	LM_STORAGE_POSITION, /* the row's */
	LM_STORAGE_ZERO,
	LM_STORAGE_NULL,
	LM_STORAGE_SUM,	  /* of two I64 arrays that hold no NULL */
	LM_STORAGE_MIXED, /* `cells` and `types` */
};

struct lm_cell {
	int type;     /* SQLITE_INTEGER and so on */
	int64_t bits; /* the integer, the double's bits, or the lm_str of a text or blob */
};

/* Rows in the order of their keys, and in their own order within a key. */
struct lm_index {
	uint32_t *rows;
	/* Where keys are dense, the position in `rows` of NULL, of `lowest`, of each following key
	 * and of the end; otherwise NULL. */
	uint32_t *starts;
	int64_t lowest, highest;
};

struct lm_sql_column {
	const char *name;
	enum lm_storage storage;
	bool is_sorted; /* keys never decrease; not set for strings, whose keys have no order */
	const void *values, *addends;

	/* Of a stored column. */
	LM_VEC(int64_t) cells;
	LM_VEC(uint8_t) types;
	unsigned seen_types; /* LM_TYPE_BIT of each */

	/* Learnt as queries run. */
	struct lm_index index;
	uint64_t scanned; /* rows read for want of that index */
	double distinct;  /* an estimate; 0 before it is made */
	struct lm_sql_column *loose;
	struct lm_sum *sums; /* with other columns */
};

struct lm_sum {
	struct lm_sum *next;
	const struct lm_sql_column *addend;
	struct lm_sql_column column; /* LM_STORAGE_MIXED where keys cannot hold the sums */
};

/* The rows of the index of `first` (or all rows, for NULL), ordered by `second` within a key. */
struct lm_pair_index {
	struct lm_pair_index *next;
	const struct lm_sql_column *first, *second;
	uint32_t *rows;
	uint64_t wasted;   /* rows tested in vain for want of it */
	int64_t low, high; /* the keys of `second` that were last sought */
	unsigned changes;  /* of those, up to 2 */
};

#define LM_EXTENT_LEVELS 16

/* See extents.h. */
struct lm_extents {
	struct lm_extents *next;
	const uint32_t *order;
	const struct lm_sql_column *column;
	unsigned top;			 /* the level that is one node */
	size_t starts[LM_EXTENT_LEVELS]; /* of each level in `nodes` */
	struct lm_extent {
		int64_t low, high;
	} nodes[];
};

/* Zeroed but for `strings`, it has no columns and no rows. Failure is sticky. */
struct lm_relation {
	struct lm_strings *strings;
	struct lm_stop *stop; /* may be NULL */
	uint32_t count;
	LM_VEC(struct lm_sql_column) columns; /* they do not move once there are rows */
	struct lm_sql_column position;	      /* for tests on the rows' numbers */
	struct lm_pair_index *pair_indexes;
	struct lm_extents *extents;
	struct lm_arena names;
	bool failed;
};

/* Leaves it empty and usable. */
void lm_relation_deinit(struct lm_relation *relation);

/* Adds a column, with a copy of the name. Its other fields come from `column`. */
void lm_relation_add_column(struct lm_relation *relation, struct lm_span name,
			    struct lm_sql_column column);

/* A column that reads a table's; the table must not change while it is in use. */
struct lm_sql_column lm_sql_column_of(const struct lm_table *table, const struct lm_column *column);

/* NULL if there is none of that name, in any case. */
struct lm_sql_column *lm_relation_find(const struct lm_relation *relation, const char *name);

/* To store rows: add columns with this, put as many cells into each, and seal the relation. */
void lm_relation_add_stored(struct lm_relation *relation, const char *name);

static inline void lm_relation_put(struct lm_relation *relation, size_t position,
				   struct lm_cell cell)
{
	if (LM_UNLIKELY(relation->failed))
		return;
	struct lm_sql_column *column = &relation->columns.items[position];
	column->seen_types |= LM_TYPE_BIT(cell.type);
	relation->failed = lm_stop_after(relation->stop, 1) ||
			   !lm_vec_append(&column->cells, cell.bits) ||
			   !lm_vec_append(&column->types, (uint8_t)cell.type);
}

/* Before sealing: turns a column's integers into reals, if that changes none of them. */
void lm_sql_column_widen(struct lm_sql_column *column);

/* Gives each column the narrowest storage that holds its cells. */
int lm_relation_seal(struct lm_relation *relation, struct lm_error *err);

/* After sealing: adds a copy of another relation's column, with its value at each of `rows`, which
 * has one for every row here. LM_NONE gives NULL. */
void lm_relation_add_gathered(struct lm_relation *relation, const struct lm_sql_column *from,
			      const uint32_t *rows);

/* SQLite may find 5 equal to '5' or '5.0', by rules that a virtual table cannot see. This gives,
 * for a string or mixed column, one of integers that are equal at least whenever the values may
 * be. NULL when out of memory. */
struct lm_sql_column *lm_relation_loose_column(struct lm_relation *relation,
					       struct lm_sql_column *column);
int64_t lm_loose_key_of_number(double number);
int64_t lm_loose_key_of_text(const char *text, lm_str id);

/* The column of what SQLite gives for a + b, both of numbers. NULL when out of memory. */
struct lm_sql_column *lm_relation_sum_column(struct lm_relation *relation, struct lm_sql_column *a,
					     const struct lm_sql_column *b);

static inline bool lm_holds_numbers(const struct lm_sql_column *column)
{
	return column->storage != LM_STORAGE_STR && column->storage != LM_STORAGE_MIXED;
}

static inline bool lm_holds_integers(const struct lm_sql_column *column)
{
	return lm_holds_numbers(column) && column->storage != LM_STORAGE_F64;
}

static inline struct lm_cell lm_cell_of_integer(int64_t value)
{
	return (struct lm_cell){ SQLITE_INTEGER, value };
}

static inline struct lm_cell lm_cell_of_real(double value)
{
	struct lm_cell cell = { isnan(value) ? SQLITE_NULL : SQLITE_FLOAT, 0 };
	memcpy(&cell.bits, &value, sizeof(value));
	return cell;
}

static inline struct lm_cell lm_cell_of_str(lm_str id)
{
	return (struct lm_cell){ id ? SQLITE_TEXT : SQLITE_NULL, id };
}

#define LM_NULL_CELL ((struct lm_cell){ SQLITE_NULL, 0 })

static inline double lm_cell_real(struct lm_cell cell)
{
	double value;
	memcpy(&value, &cell.bits, sizeof(value));
	return value;
}

static inline void lm_cell_give(sqlite3_context *context, const struct lm_strings *strings,
				struct lm_cell cell)
{
	if (cell.type == SQLITE_INTEGER) {
		sqlite3_result_int64(context, cell.bits);
	} else if (cell.type == SQLITE_FLOAT) {
		sqlite3_result_double(context, lm_cell_real(cell));
	} else if (cell.type != SQLITE_NULL) {
		struct lm_span bytes = lm_str_span(strings, (lm_str)cell.bits);
		if (cell.type == SQLITE_TEXT)
			sqlite3_result_text(context, bytes.at, (int)bytes.size, SQLITE_STATIC);
		else
			sqlite3_result_blob(context, bytes.at, (int)bytes.size, SQLITE_STATIC);
	}
}

static inline double lm_cell_number(struct lm_cell cell)
{
	return cell.type == SQLITE_FLOAT     ? lm_cell_real(cell)
	       : cell.type == SQLITE_INTEGER ? (double)cell.bits
					     : NAN;
}

static inline int64_t lm_key_of_real(double value)
{
	/* Adding zero turns -0 into 0. Negative doubles count downwards. */
	int64_t bits = lm_cell_of_real(value + 0.0).bits;
	if (isnan(value))
		return LM_NULL_KEY;
	return bits < 0 ? bits ^ INT64_MAX : bits;
}

static inline double lm_real_of_key(int64_t key)
{
	return lm_cell_real((struct lm_cell){ SQLITE_FLOAT, key < 0 ? key ^ INT64_MAX : key });
}

static inline int64_t lm_key_unless(int64_t value, int64_t null)
{
	return value == null ? LM_NULL_KEY : value;
}

/* In a mixed column the key only tells NULL from the rest. */
__attribute__((always_inline)) static inline int64_t lm_key(const struct lm_sql_column *column,
							    uint32_t row)
{
	switch (column->storage) {
	case LM_STORAGE_I64:
		return ((const int64_t *)column->values)[row];
	case LM_STORAGE_I32:
		return lm_key_unless(((const int32_t *)column->values)[row], LM_NULL_I32);
	case LM_STORAGE_I16:
		return lm_key_unless(((const int16_t *)column->values)[row], LM_NULL_I16);
	case LM_STORAGE_I8:
		return lm_key_unless(((const int8_t *)column->values)[row], LM_NULL_I8);
	case LM_STORAGE_ID:
		return lm_key_unless(((const uint32_t *)column->values)[row], LM_NONE);
	case LM_STORAGE_STR:
		return lm_key_unless(((const lm_str *)column->values)[row], LM_STR_NULL);
	case LM_STORAGE_F64:
		return lm_key_of_real(((const double *)column->values)[row]);
	case LM_STORAGE_POSITION:
		return row;
	case LM_STORAGE_ZERO:
		return 0;
	case LM_STORAGE_SUM:
		return (int64_t)(((const uint64_t *)column->values)[row] +
				 ((const uint64_t *)column->addends)[row]);
	case LM_STORAGE_MIXED:
		return column->types.items[row] == SQLITE_NULL ? LM_NULL_KEY : 0;
	case LM_STORAGE_NULL:
		break;
	}
	return LM_NULL_KEY;
}

static inline struct lm_cell lm_cell_at(const struct lm_sql_column *column, uint32_t row)
{
	if (column->storage == LM_STORAGE_MIXED)
		return (struct lm_cell){ column->types.items[row], column->cells.items[row] };
	if (column->storage == LM_STORAGE_F64)
		return lm_cell_of_real(((const double *)column->values)[row]);
	int64_t key = lm_key(column, row);
	if (key == LM_NULL_KEY)
		return LM_NULL_CELL;
	return (struct lm_cell){ column->storage == LM_STORAGE_STR ? SQLITE_TEXT : SQLITE_INTEGER,
				 key };
}

#endif
