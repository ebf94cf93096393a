/* planner.h - what the two kinds of plan are made with. Failure is sticky. */
#ifndef LM_MARK_PLANNER_H
#define LM_MARK_PLANNER_H

#include "mark/plan.h"

/* How many sites a plan shows. */
#define LM_LONGEST_PLAN 7

struct lm_planner {
	struct lm_mark_plan *plan;
	const struct lm_listed *file; /* the one in `unit` */
	struct lm_unit unit;
	struct lm_map seen;
	int rc;
	struct lm_error *err;
};

/* Cuts the plan to its length, frees the planner and returns its first failure. */
int lm_planner_finish(struct lm_planner *planner);

/* Makes a file the planner's. False if that or anything earlier failed. */
bool lm_planner_open(struct lm_planner *planner, const struct lm_listed *file);

/* Text in the plan's arena; never NULL. */
const char *lm_planner_text(struct lm_planner *planner, const char *format, ...) LM_PRINTF(2);

/* Fails the planner for want of memory unless `has_room`, which it returns. */
bool lm_planner_check(struct lm_planner *planner, bool has_room);

void lm_planner_note(struct lm_planner *planner, const char *text);

/* True the first time that it is asked about a position in a file. */
bool lm_planner_is_new(struct lm_planner *planner, const struct lm_listed *file, uint32_t position);

/* Adds a site that is not to be marked. */
void lm_planner_add(struct lm_planner *planner, struct lm_mark mark);

/* These add a site of the open file, around the block that `brace` opens or around a function's
 * body. The mark's name is what follows the prefix. */
void lm_planner_add_block(struct lm_planner *planner, struct lm_mark mark,
			  const struct lm_lexeme *brace);
void lm_planner_add_function(struct lm_planner *planner, struct lm_mark mark,
			     const struct lm_declaration *function);

/* "Repo.load", for a declaration of the open file. */
const char *lm_planner_subject(struct lm_planner *planner,
			       const struct lm_declaration *declaration);

#endif
