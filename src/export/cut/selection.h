/* selection.h - what a cut must learn from the whole trace before it can keep anything. */
#ifndef LM_SELECTION_H
#define LM_SELECTION_H

#include "export/cut/rolling.h"

/* The processes that a request names. A zeroed struct selects all. */
struct lm_selection {
	struct lm_rolling rolling;
	LM_VEC(bool) is_selected; /* by upid */
	LM_VEC(bool) has_package; /* by row of the source's packages */
	struct lm_map pids;
};

/* Reads the source, if the request names processes. Deinit is safe whatever the result. */
int lm_selection_init(struct lm_selection *selection, struct lm_source *source,
		      const struct lm_cut_request *request, struct lm_trace_times *times,
		      struct lm_error *err);
void lm_selection_deinit(struct lm_selection *selection);

/* Accepts LM_NONE. */
bool lm_selection_has_process(const struct lm_selection *selection, uint32_t upid);

/* What tells of the whole system is always selected. */
bool lm_selection_has(const struct lm_selection *selection, const struct lm_event *event,
		      struct lm_owner owner);

/* Reads the source for the slice that `request->around` chooses. The result's range is that
 * slice's with a margin, on the trace's clock. */
int lm_search_around(struct lm_source *source, const struct lm_cut_request *request,
		     const struct lm_selection *selection, struct lm_error *err,
		     struct lm_cut_result *ret);

#endif
