/* report_places.h - from the rows of a report to lines of the checkout.
 *
 * Placing works on the merged document and changes none of its numbers. The checkout is indexed
 * only if some row names code. All Java frames of a report are retraced as one batch.
 */
#ifndef LM_REPORT_PLACES_H
#define LM_REPORT_PLACES_H

#include "analysis/why/causes.h"
#include "report/report_json.h"

struct lm_listed_cause {
	json_t *json; /* the job holds a reference */
	const struct lm_cause *cause;
	uint32_t shared_hops; /* a bit for each that is the very object of an earlier cause's */
};

struct lm_placing_job {
	const struct lm_catalog *catalog;
	const struct lm_repeats *repeats; /* NULL for a document without markers and detectors */
	const char *process_name;	  /* may be NULL */
	bool has_method_names;
	LM_VEC(struct lm_listed_cause) causes;
};

void lm_placing_job_deinit(struct lm_placing_job *job);

/* Fills the `places` of each row and cause and each row's `code`, sets `retraced`, and appends to
 * `warnings`. */
int lm_report_place(const struct lm_placing_job *job, json_t *report, struct lm_error *err);

/* Names of slices, each with the path that it gives itself, if any. */
struct lm_origins {
	LM_VEC(struct lm_origin) list;
};

/* Gives an array with the `places` of each name that has some, and as `name` its position among
 * them. The job's causes are placed too. */
int lm_report_place_names(const struct lm_placing_job *job, const struct lm_origins *names,
			  struct lm_error *err, json_t **ret);

#endif
