/* name_edges.h - telling a cut who its threads and processes are, from the whole trace.
 *
 * A trace may name a thread long before a range or only at its own end. A tid may also be reused:
 * a thread that had lost its tid before the range is left out, with all that it left open.
 */
#ifndef LM_NAME_EDGES_H
#define LM_NAME_EDGES_H

#include "export/cut/clip.h"
#include "export/cut/selection.h"

/* A zeroed struct with `clip` and `listener` set is ready for use. Running out of memory marks the
 * clip as failed. */
struct lm_name_edges {
	struct lm_clip *clip;
	const struct lm_listener *listener;
	const struct lm_selection *selection;
	uint64_t last_before; /* the number of the last event that is not after the start */
	LM_VEC(struct lm_kept_rename) renames;
	LM_VEC(bool) is_absent; /* by utid */
	LM_VEC(bool) is_process_absent;
};

void lm_name_edges_deinit(struct lm_name_edges *edges);

/* Must see every event, after the listener. Returns whether it only said who is who. */
bool lm_name_edges_take(struct lm_name_edges *edges, const struct lm_event *event);

/* Call after the last event. */
void lm_name_edges_finish(struct lm_name_edges *edges);

/* Once finished, and once all else is kept: ends the threads that had ended before the range. */
void lm_name_edges_keep_earlier_ends(struct lm_name_edges *edges);

/* Once finished: whether the cut knows the owner. */
bool lm_name_edges_has(const struct lm_name_edges *edges, struct lm_owner owner);

#endif
