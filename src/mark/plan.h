/* plan.h - where a project's first markers should go, and whether lagmap can put them there.
 *
 * The sites come from the manifest and from calls of known APIs, or from the frames of an ANR dump,
 * and never from what a project happens to call its classes. Making a plan writes nothing.
 */
#ifndef LM_MARK_PLAN_H
#define LM_MARK_PLAN_H

#include "config/config.h"
#include "source/checkout_parts.h"
#include "source/java_frame.h"

/* In the order of a plan. */
enum lm_mark_kind {
	LM_MARK_APPLICATION,
	LM_MARK_ACTIVITY,
	LM_MARK_SET_CONTENT,
	LM_MARK_API,
	LM_MARK_COMPOSABLE,
	LM_MARK_ANR,
};

struct lm_mark {
	enum lm_mark_kind kind;
	const struct lm_listed *file;
	uint32_t line;
	const char *subject; /* "MainActivity.onCreate" */
	const char *name;    /* of the section; NULL where there is only advice */
	const char *reason;  /* why it cannot be applied, or NULL */

	/* If it can be: the lines of its braces, and what its body's lines start with. */
	uint32_t open_line, close_line;
	const char *indent;
	bool was_applied;
};

struct lm_mark_plan {
	const struct lm_checkout *checkout;
	const struct lm_settings *settings;
	const char *module; /* the app's, or NULL */
	LM_VEC(struct lm_mark) marks;
	size_t more; /* sites that were left out, to keep the plan short */
	LM_VEC(const char *) notes;
	struct lm_arena arena;
};

/* Both fill a plan that is zeroed but for its first two fields. `module` is --module, or NULL. If
 * it is unclear which app is meant, the first fails with LM_EUSAGE. */
int lm_mark_plan_startup(struct lm_mark_plan *plan, const char *module, struct lm_error *err);
int lm_mark_plan_frames(struct lm_mark_plan *plan, const struct lm_java_frame *frames, size_t count,
			const char *module, struct lm_error *err);

void lm_mark_plan_deinit(struct lm_mark_plan *plan);

#endif
