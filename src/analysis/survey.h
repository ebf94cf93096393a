/* survey.h - a process's slices over the whole trace, by family, with the masks that see them. */
#ifndef LM_SURVEY_H
#define LM_SURVEY_H

#include "analysis/catalog.h"
#include "analysis/subject.h"

/* What a name looks like, whether or not a mask takes it. */
enum lm_topic {
	LM_TOPIC_GC,
	LM_TOPIC_LOCKS,
	LM_TOPIC_BINDER,
	LM_TOPIC_OTHER,
	LM_TOPICS,
};

/* A detector's view of a family: the best that any of its names gets. */
enum lm_sight {
	LM_SIGHT_NONE,
	LM_SIGHT_EXCLUDED,
	LM_SIGHT_SEEN,
};

/* Async sections make families of their own. */
struct lm_surveyed_family {
	const char *name;
	bool is_async;
	enum lm_topic topic;
	int64_t count, total, max;    /* an unfinished slice adds no time */
	LM_VEC(const char *) threads; /* sorted */
	uint8_t *sights;	      /* enum lm_sight, by the catalog's detectors */
};

struct lm_survey {
	LM_VEC(struct lm_surveyed_family) families; /* the largest total first */
	struct lm_arena arena;
};

/* The trace must outlive the survey. Call deinit whatever the result. */
int lm_survey_init(struct lm_survey *survey, const struct lm_subject *subject,
		   const struct lm_catalog *catalog, struct lm_error *err);
void lm_survey_deinit(struct lm_survey *survey);

#endif
