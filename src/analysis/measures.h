/* measures.h - what a trace spent its time on, whether or not any of it is a finding.
 *
 * Detectors say what is wrong with one build. To tell two builds apart takes all of the work, so
 * each source here gives rows with no threshold: an identity and one value.
 * They merge over repeats and pair between builds as findings do. A source with no rows
 * could not look.
 */
#ifndef LM_MEASURES_H
#define LM_MEASURES_H

#include "analysis/findings.h"

/* The locations of two rows of each source that goes by thread. */
#define LM_MAIN_THREAD "main thread"
#define LM_ALL_THREADS "all threads"

enum lm_measured {
	LM_MEASURED_FULL_DISPLAY,
	LM_MEASURED_RUN_TIME,
	LM_MEASURED_THREAD_CPU,
	LM_MEASURED_THREAD_SECTIONS,
	LM_MEASURED_SECTIONS,
	LM_MEASURED_CAUSES,    /* see blame.h; they explain the others, and are not judged */
	LM_MEASURED_FUNCTIONS, /* the same, split by sampled functions */
	LM_MEASURED_SOURCES,
};

/* What a row of causes explains. Its name is the row's `detail` and, but for sections, its
 * `location`. */
enum lm_cause_scope {
	LM_CAUSES_OF_EPISODES,
	LM_CAUSES_OF_STARTUP,
	LM_CAUSES_OF_FULL_DISPLAY,
	LM_CAUSES_OF_RUN_TIME,
	LM_CAUSES_OF_WINDOW,
	LM_CAUSES_OF_FRAMES,
	LM_CAUSES_OF_UNMARKED, /* threads outside their sections */
	LM_CAUSES_OF_SECTION,  /* the self time of a family of names */
	LM_CAUSES_OF_ASYNC,    /* a family of async sections, on the main thread */
	LM_CAUSE_SCOPES,
};

extern const char *const lm_scope_names[LM_CAUSE_SCOPES];

/* The columns that tell a measure's rows apart, of which it may lack some. NULL ends them. */
extern const char *const lm_measured_identity[];

struct lm_focus;
struct lm_measurer;

struct lm_measured_source {
	const char *name, *metric; /* as report.json spells them */
	void (*measure)(struct lm_measurer *measurer);
};

extern const struct lm_measured_source lm_measured_sources[LM_MEASURED_SOURCES];

/* The part of a slice that lies in the window, if it is an async section that is measured; else 0.
 */
int64_t lm_measured_async(struct lm_focus *focus, uint32_t slice);

/* The life of a sampled program that has no sections, if the trace holds all of it. */
bool lm_measured_run(const struct lm_focus *focus, int64_t *ret_ts, int64_t *ret_end);

/* A row that has not `fired` is only there to be paired with, as one that a detector lists too.
 * Fills all of `out` but the causes and functions; they must be zeroed. False when out of memory.
 */
bool lm_measures_find(struct lm_focus *focus, struct lm_findings out[LM_MEASURED_SOURCES]);

#endif
