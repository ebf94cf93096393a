/* blame.h - the causes of some scope, summed as long rows.
 *
 * A scope is whatever one wants explained: all episodes, the launch, the frames, a section. Its
 * stretches are walked as `lagmap why` walks them, and the pieces are summed by what stays the same
 * from one recording to the next: the kind of cause, and the families of the culprit's thread,
 * process and innermost section. The rows merge over repeats and pair between builds as any other
 * measure does. With stack samples, rows of a second measure split those by the culprit's function
 * and the one in which the scope's own thread waited.
 */
#ifndef LM_BLAME_H
#define LM_BLAME_H

#include "analysis/focus.h"
#include "analysis/measures.h"
#include "analysis/why/episodes.h"

/* One for each scope in turn. Zero it but for the first four members. */
struct lm_blame {
	struct lm_focus *focus;
	struct lm_kept *kept;
	struct lm_findings *out, *functions;

	lm_str waiter; /* the family of threads whose time is being walked, if rows are to tell */
	LM_VEC(struct lm_blamed) sums;
	struct lm_map places;
	LM_VEC(struct lm_blamed_stack) stacks;
	bool has_own_stacks; /* lm_blame_stack gives those of the walked thread's running */
	uint8_t *plumbing;   /* by name */
	size_t pieces;	     /* walked so far, in all scopes */
	bool failed;
};

/* False when out of memory. Call deinit whatever the result. */
bool lm_blame_open(struct lm_blame *blame);
void lm_blame_deinit(struct lm_blame *blame);

/* Walks the part of an occurrence that lies between two times. Each piece counts `weight` times. */
void lm_blame_walk(struct lm_blame *blame, const struct lm_occurrence *occurrence, int64_t from,
		   int64_t to, double weight);

/* Adds time that needs no walk: a thread ran in a section. */
void lm_blame_running(struct lm_blame *blame, uint32_t utid, lm_str section, int64_t dur);

/* Says at which stack some of such time went, which adds nothing to it. */
void lm_blame_stack(struct lm_blame *blame, uint32_t utid, lm_str section, uint32_t callsite,
		    double dur);

/* Makes rows of the `most` largest sums, and starts the next scope. With `has_examples` each row's
 * `cause` is that of its longest piece. */
int lm_blame_close(struct lm_blame *blame, enum lm_cause_scope scope, const char *location,
		   size_t most, bool has_examples, struct lm_error *err);

#endif
