/* watch.h - what a flight capture tells `lagmap record`: slow sections, and calls of lagmap_dump.
 */
#ifndef LM_SDK_WATCH_H
#define LM_SDK_WATCH_H

#include "merge.h"

/* A zeroed struct has no recorder. */
struct lm_watch {
	uint64_t identity;
	int file;
	struct lm_watch_rule rule;
	bool has_seen;
};

/* Takes a copy of `file`. `rule` is as text, or NULL. */
void lm_watch_init(struct lm_watch *watch, int file, const char *rule);
void lm_watch_deinit(struct lm_watch *watch);

/* Returns whether there is a recorder. */
bool lm_watch_tell(const struct lm_watch *watch, struct lm_trigger trigger);

/* Looks at what a ring has gained, up to the cursor's end. It never calls malloc. */
void lm_watch_ring(struct lm_watch *watch, struct lm_cursor *cursor, struct lm_timescale *scale);

#endif
