/* pack.h - named columns of integers, coded to deflate well. viewer/trace/columns.js undoes it.
 *
 * A column is divided by its greatest common divisor, so a trace in microseconds pays nothing for
 * being held in nanoseconds. Each number then becomes one head byte, which holds a count of further
 * bytes and the five bits above them, and those bytes, the lowest first. Heads are predictable and
 * tails are noise, so they go into separate streams.
 *
 * Texts are numbered in the order of their first use, so equal input gives equal bytes. Running out
 * of memory is sticky.
 */
#ifndef LM_PACK_H
#define LM_PACK_H

#include "base/table.h"
#include "base/vec.h"
#include "render/document.h"

/* A value of up to this size, and the difference of two such, is exact in JavaScript. */
#define LM_PACK_MOST ((int64_t)1 << 51)

#define LM_PACK_NULL (-1)

enum lm_coding {
	LM_CODING_PLAIN, /* any negative value reads as LM_PACK_NULL */
	LM_CODING_DELTA, /* for values that are near the one before, or may be negative */
};

struct lm_pack_pool {
	struct lm_strings *strings;
	LM_VEC(uint32_t) numbers; /* by lm_str: its text's number plus one, or 0 */
};

/* The first slice of a name that says it is at some file and line. The others there share its key,
 * which is the number of a text. */
struct lm_pack_origin {
	uint32_t slice;
	int64_t key;
};

struct lm_pack {
	struct lm_pack_pool pool;
	int64_t origin;		/* the time that the page counts from */
	LM_VEC(int64_t) values; /* of the column that is being made */
	uint32_t text_count;
	struct lm_buf heads, tails;
	struct lm_buf texts; /* JSON strings with commas between them */
	json_t *columns;     /* [name, count, divisor, is delta-coded] of each, in order */
	LM_VEC(struct lm_pack_origin) origins;
	bool failed;
};

void lm_pack_init(struct lm_pack *pack, struct lm_strings *strings, int64_t origin);
void lm_pack_deinit(struct lm_pack *pack);

static inline int64_t lm_pack_clamp(int64_t value)
{
	return LM_MAX(LM_MIN(value, LM_PACK_MOST), -LM_PACK_MOST);
}

/* Adds a value to the column that is being made. */
static inline void lm_pack_put(struct lm_pack *pack, int64_t value)
{
	pack->failed |= !lm_vec_append(&pack->values, lm_pack_clamp(value));
}

/* Ends that column. */
void lm_pack_end(struct lm_pack *pack, const char *name, enum lm_coding coding);

/* The values that stand for a time, a row or LM_NONE, and a text or LM_STR_NULL. */
int64_t lm_pack_time(const struct lm_pack *pack, int64_t ts);
int64_t lm_pack_text(struct lm_pack *pack, lm_str text);

static inline int64_t lm_pack_id(uint32_t id)
{
	return id == LM_NONE ? LM_PACK_NULL : (int64_t)id;
}

/* The greatest; 0 for two zeros. */
int64_t lm_common_divisor(int64_t a, int64_t b);

/* Whole columns of a table, as PREFIX.COLUMN. `names` has spaces between them; "ts" and "*_ts" are
 * times. */
void lm_pack_table(struct lm_pack *pack, const char *prefix, const struct lm_table *table,
		   const char *names);

#endif
