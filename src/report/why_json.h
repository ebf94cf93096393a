/* why_json.h - an explanation as the document that `lagmap why --json` prints. */
#ifndef LM_WHY_JSON_H
#define LM_WHY_JSON_H

#include "analysis/why/explanation.h"
#include "report/report_places.h"

#define LM_WHY_SCHEMA 1

/* How many causes of an answer people are shown. */
#define LM_CAUSES_SHOWN 5

/* These return NULL when out of memory, and list each cause in the job, to be placed. With
 * `is_brief` an answer has only the causes that people are shown, and `other_causes` for the rest.
 */
json_t *lm_why_cause(const struct lm_cause *cause, struct lm_placing_job *job);
json_t *lm_why_answer(const struct lm_explanation *explanation, const struct lm_explained *answer,
		      bool is_brief, struct lm_placing_job *job);

/* What the trace lacked for its larger causes: `missing` and `how_to_record` of each kind. */
json_t *lm_why_missing(const struct lm_explanation *explanation);

/* `stands_in` is as in lm_asked. The caller releases *ret with json_decref(). */
int lm_why_document(const struct lm_subject *subject, const struct lm_catalog *catalog,
		    const struct lm_explanation *explanation, bool stands_in, bool is_brief,
		    struct lm_error *err, json_t **ret);

/* The `functions` of a cause, as shares of `ms`. */
json_t *lm_why_functions(const struct lm_cause *cause, double ms);

/* The keys of a function's names. */
extern const char *const lm_function_keys[LM_FUNCTION_ROLES];

#endif
