/* arg_list.h - the decoded arguments of one event or row.
 *
 * Meant to be reused: clear it, fill it, read it. Keys and texts are copies that last until the
 * next clear. Failure is sticky. A zeroed struct is an empty list.
 */
#ifndef LM_ARG_LIST_H
#define LM_ARG_LIST_H

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"

enum lm_arg_type {
	LM_ARG_INT,
	LM_ARG_UINT,
	LM_ARG_STRING,
	LM_ARG_REAL,
	LM_ARG_POINTER,
	LM_ARG_BOOL,
	LM_ARG_JSON,
	LM_ARG_NULL,
};

struct lm_arg {
	struct lm_span key; /* such as "debug.sizes[2]"; followed by a NUL */
	enum lm_arg_type type;
	int64_t integer;     /* int, bool; the bits of a uint or pointer */
	double real;	     /* real */
	struct lm_span text; /* string, json; followed by a NUL */
};

struct lm_arg_list {
	LM_VEC(struct lm_arg) args;
	struct lm_arena text;
	struct lm_map by_key; /* only for long lists */
	bool failed;
};

void lm_arg_list_deinit(struct lm_arg_list *list);
void lm_arg_list_clear(struct lm_arg_list *list);

/* Each of these replaces the value of a key that is already there. */
void lm_arg_put_integer(struct lm_arg_list *list, struct lm_span key, enum lm_arg_type type,
			int64_t value);
void lm_arg_put_real(struct lm_arg_list *list, struct lm_span key, double value);
void lm_arg_put_text(struct lm_arg_list *list, struct lm_span key, enum lm_arg_type type,
		     struct lm_span value);

/* NULL if the key is missing. */
const struct lm_arg *lm_arg_find(const struct lm_arg_list *list, struct lm_span key);

#endif
