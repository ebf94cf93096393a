/* row_index.h - a table's rows grouped by thread or CPU, each group in order of time.
 *
 * A search begins where the last one in its group ended, so a sweep costs little more than the
 * rows that it passes. That memory makes an index one thread's at a time.
 */
#ifndef LM_ROW_INDEX_H
#define LM_ROW_INDEX_H

#include "base/map.h"

/* A zeroed struct has no groups. */
struct lm_row_index {
	const int64_t *ts; /* by row; ascending within a group */
	uint32_t *rows;
	uint32_t *starts; /* where each group begins in `rows`, and where the last one ends */
	uint32_t *hints;
	uint32_t group_count;
};

/* How the rows are grouped. A row in group LM_NONE, or on a negative CPU, is left out. */
struct lm_row_keys {
	const uint32_t *ids; /* by row; NULL to group by `cpus` */
	const int16_t *cpus;
	const uint32_t *group_of_id; /* NULL if the ids are the groups */
	uint32_t group_count;
};

/* False when out of memory; deinit is safe either way. */
bool lm_row_index_init(struct lm_row_index *index, const int64_t *ts, uint32_t count,
		       struct lm_row_keys keys);
void lm_row_index_deinit(struct lm_row_index *index);

/* A place between two rows of a group: `next` is the first that begins after some time. */
struct lm_row_cursor {
	const uint32_t *first, *next, *end;
};

/* Any number may be asked for; one that is no group's has no rows. */
struct lm_row_cursor lm_row_index_seek(const struct lm_row_index *index, uint32_t group,
				       int64_t ts);

/* The row `steps` after the last that began by the cursor's time, or LM_NONE. 0 is that row, 1
 * the next and -1 the one before. */
static inline uint32_t lm_row_at(struct lm_row_cursor cursor, ptrdiff_t steps)
{
	ptrdiff_t at = cursor.next - cursor.first - 1 + steps;
	return at >= 0 && at < cursor.end - cursor.first ? cursor.first[at] : LM_NONE;
}

#endif
