/* slice_edges.h - keeping the slices that overlap a cut, each with the events that make it.
 *
 * A binder receipt means nothing without its send. Where the cut lacks the send, because of its
 * time or its process, a plain event stands in for the receipt. A zeroed struct with `clip` and
 * `listener` set is ready for use. Running out of memory marks the clip as failed.
 */
#ifndef LM_SLICE_EDGES_H
#define LM_SLICE_EDGES_H

#include "export/cut/clip.h"
#include "export/cut/rolling.h"

struct lm_slice_edges {
	struct lm_clip *clip;
	const struct lm_listener *listener;
	LM_VEC(struct lm_kept_receipt) receipts;
	struct lm_map kept_sends; /* by transaction */
};

void lm_slice_edges_deinit(struct lm_slice_edges *edges);

/* Keeps the slice if it overlaps the range. */
void lm_slice_edges_add(struct lm_slice_edges *edges, const struct lm_found_slice *slice);

/* Call after the last slice, and before the clip is sorted. */
void lm_slice_edges_finish(struct lm_slice_edges *edges);

#endif
