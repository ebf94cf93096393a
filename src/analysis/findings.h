/* findings.h - the rows that one detector, or the Markers table, gave for one trace.
 *
 * They hold no reference to the trace, so they can outlive it. A zeroed struct has no columns.
 */
#ifndef LM_FINDINGS_H
#define LM_FINDINGS_H

#include "base/arena.h"
#include "base/vec.h"

enum lm_value_type {
	LM_VALUE_NULL,
	LM_VALUE_INTEGER,
	LM_VALUE_REAL,
	LM_VALUE_TEXT,
	LM_VALUE_LIST, /* strings one after the other, each with its NUL, then an empty one */
};

struct lm_value {
	enum lm_value_type type;
	union {
		int64_t integer;
		double real;
		const char *text;
	};
};

struct lm_cause;
struct lm_sampled;

/* One group that the detector looked at. */
struct lm_finding {
	struct lm_value *cells;
	double metric; /* self_ms if there is such a column, else total_ms */
	bool fired;
	uint8_t cause_pct;		  /* how much of a detector's row's wait is its `cause` */
	const struct lm_sampled *sampled; /* see samples.h; NULL for most */
	const struct lm_cause *cause;	  /* see culprits.c and blame.h; NULL for most */
};

/* What is `missing` for a detector that only makes sense on Android. */
#define LM_NOT_ANDROID "not an Android trace"

/* Over repeats, the first of these that any has is the status of them all. */
enum lm_status {
	LM_STATUS_FIRED,
	LM_STATUS_CLEAN,
	LM_STATUS_UNAVAILABLE,
	LM_STATUS_OFF,
};

struct lm_findings {
	enum lm_status status;
	const char *missing, *how_to_record; /* when unavailable; the second may be NULL */
	bool is_blind;	  /* unavailable with all that it needs, for want of anything to judge */
	const char *note; /* may be NULL */
	LM_VEC(const char *) columns;
	LM_VEC(struct lm_finding) rows;
	struct lm_arena arena; /* owns the cells and all text */
};

void lm_findings_deinit(struct lm_findings *findings);

/* The position of a column, or -1. */
int lm_findings_column(const struct lm_findings *findings, const char *name);

/* Appends a row of NULLs. NULL when out of memory. */
struct lm_finding *lm_findings_add(struct lm_findings *findings);

/* Sets a cell to a copy of the text. False when out of memory. */
bool lm_findings_set_text(struct lm_findings *findings, struct lm_value *cell, struct lm_span text);

/* Keeps the rows that fired and the `most` largest others, and frees the rest. They must hold no
 * lists, samples or causes. False when out of memory. */
bool lm_findings_trim(struct lm_findings *findings, size_t most);

/* NaN unless the cell holds a number. */
double lm_value_number(const struct lm_value *cell);

#endif
