/* triggers.h - when a flight recording saves a file unasked: after a section that took too long,
 * and when a program calls lagmap_dump().
 *
 * The saving waits a moment, so that it has what followed and covers any that come in a row.
 */
#ifndef LM_TRIGGERS_H
#define LM_TRIGGERS_H

#include "base/sort.h"
#include "record/kernel/tracing.h"
#include "wire/section_watch.h"

#define LM_DEFAULT_SAVES 10

/* The caller sets the first three fields, and zeroes the rest. Running out of memory is sticky. */
struct lm_triggers {
	const struct lm_watch_rule *rule;
	int64_t most_saves;
	const struct lm_logger *logger;

	const struct lm_tracing *kernel;
	LM_VEC(struct lm_keyed) markers; /* by time: those that are yet to be looked at */
	LM_VEC(struct lm_watched_section) sections; /* of the threads that have had one */
	struct lm_map section_ids;
	int64_t due, since; /* the first is 0 while nothing waits to be saved */
	int64_t saved_since, saved_until, saves;
	uint64_t late, unsaved;
	bool has_seen, has_gap, failed;
};

void lm_triggers_deinit(struct lm_triggers *triggers);

/* Has the kernel's markers watched as they are drained, and only the latest pages kept. */
void lm_triggers_watch(struct lm_triggers *triggers, struct lm_tracing *kernel);

/* The kernel has been drained up to that time. */
void lm_triggers_read_markers(struct lm_triggers *triggers, int64_t until);

void lm_triggers_add(struct lm_triggers *triggers, const struct lm_trigger *trigger);

/* Whether a file is due by `now`. It is then to have all from *since on, where 0 is all there is.
 */
bool lm_triggers_take(struct lm_triggers *triggers, int64_t now, int64_t *since);

/* Says what was not saved, and what could not be watched. */
void lm_triggers_sum_up(const struct lm_triggers *triggers);

#endif
