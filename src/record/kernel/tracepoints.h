/* tracepoints.h - the events that a kernel has, the presets, and choosing among them. */
#ifndef LM_RECORD_EVENTS_H
#define LM_RECORD_EVENTS_H

#include "base/vec.h"
#include "record/kernel/tracefs.h"
#include "record/logger.h"

#define LM_DEFAULT_EVENTS "sched,irq"

struct lm_tracepoint {
	const char *path; /* "group/name" */
	const char *group, *name;
	bool is_chosen;
};

struct lm_tracepoints {
	LM_VEC(struct lm_tracepoint) list; /* sorted by path */
	struct lm_arena arena;
};

struct lm_preset_member {
	const char *pattern;
	bool is_stand_in; /* taken only if the last member before it that is not one is absent */
	bool is_optional; /* a kernel without it lacks the thing itself, so it is not missed */
};

struct lm_preset {
	const char *name;
	const struct lm_preset_member *members; /* ended by a zeroed entry */
};

/* Ended by a zeroed entry. */
extern const struct lm_preset lm_presets[];

/* Call deinit whatever the result. */
int lm_tracepoints_init(struct lm_tracepoints *all, const char *folder, struct lm_error *err);
void lm_tracepoints_deinit(struct lm_tracepoints *all);

/* A glob with a slash is matched against the path, any other against the group and the name. */
bool lm_tracepoint_matches(const struct lm_tracepoint *event, const char *pattern);
size_t lm_tracepoints_count(const struct lm_tracepoints *all, const char *pattern);

/* The event whose path is exactly that, or NULL. */
const struct lm_tracepoint *lm_tracepoints_find(const struct lm_tracepoints *all,
						struct lm_span path);

/* The name, in a tracefs folder, of one of the event's files. */
const char *lm_tracepoint_file(const struct lm_tracepoint *event, const char *file,
			       char ret[PATH_MAX]);

/* Appends the preset's members that are absent, with commas, and returns how many events it has. */
size_t lm_preset_survey(const struct lm_preset *preset, const struct lm_tracepoints *all,
			struct lm_buf *absent);

/* Chooses by a list of presets and patterns, with commas. A preset's absent member is a note; a
 * pattern that matches nothing fails with LM_EUSAGE and names the nearest events. */
int lm_tracepoints_choose(struct lm_tracepoints *all, const char *words,
			  const struct lm_logger *logger, struct lm_error *err);

#endif
