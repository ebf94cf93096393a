/* measures.h - what a trace spent its time on, whether or not any of it is a finding.
 *
 * Detectors say what is wrong with one build. To tell two builds apart takes all of the work, so
 * each source here gives rows with no threshold: an identity (`location` and `detail`) and one
 * value. They merge over repeats and pair between builds as findings do. A source with no rows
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
	LM_MEASURED_THREAD_CPU,
	LM_MEASURED_THREAD_SECTIONS,
	LM_MEASURED_SECTIONS,
	LM_MEASURED_SOURCES,
};

struct lm_focus;
struct lm_measurer;

struct lm_measured_source {
	const char *name, *metric; /* as report.json spells them */
	void (*measure)(struct lm_measurer *measurer);
};

extern const struct lm_measured_source lm_measured_sources[LM_MEASURED_SOURCES];

/* A row that has not `fired` is one that a detector lists too: it is only there to be paired with.
 * `out` must be zeroed. False when out of memory. */
bool lm_measures_find(const struct lm_focus *focus, struct lm_findings out[LM_MEASURED_SOURCES]);

#endif
