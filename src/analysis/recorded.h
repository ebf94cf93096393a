/* recorded.h - which kinds of data a trace was recorded with.
 *
 * This is what tells "nothing happened" from "nothing was recorded". A kind counts as recorded if
 * the trace holds any of it or, where silence is normal, if the trace's config asked for it.
 */
#ifndef LM_RECORDED_H
#define LM_RECORDED_H

#include "analysis/subject.h"

enum lm_data {
	LM_DATA_SLICES, /* the chosen process's own */
	LM_DATA_MAIN_THREAD,
	LM_DATA_SCHED,
	LM_DATA_WAKERS,
	LM_DATA_IO_FLAG,
	LM_DATA_DALVIK,
	LM_DATA_AM,
	LM_DATA_ANRS,
	LM_DATA_BINDER,
	LM_DATA_FRAMES,
	LM_DATA_COMPOSABLES, /* the chosen process's own */
	LM_DATA_KINDS,
};

struct lm_data_info {
	const char *name;  /* in a detector's `needs` */
	const char *alias; /* the table or column that means the same there; may be NULL */
	const char *missing, *how_to_record;
	bool is_android_only;
	const char *how_on_linux; /* NULL where it is the same */
};

extern const struct lm_data_info lm_data_infos[LM_DATA_KINDS];

struct lm_recorded {
	bool has[LM_DATA_KINDS];
	bool is_android;
};

/* For the trace's own platform; NULL if that has no such data. */
const char *lm_how_to_record(const struct lm_recorded *recorded, enum lm_data kind);

/* False when out of memory. */
bool lm_recorded_find(const struct lm_subject *subject, struct lm_recorded *ret);

/* By its metadata and its processes. `is_android` above knows the names of slices too. */
bool lm_is_android(const struct lm_subject *subject);

/* By name or alias; LM_DATA_KINDS if it is neither. */
enum lm_data lm_data_named(struct lm_span name);

#endif
