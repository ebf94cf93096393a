/* starter.h - the first lagmap.yml of a project, written from what one trace showed. */
#ifndef LM_CONFIG_STARTER_H
#define LM_CONFIG_STARTER_H

#include "wire/buf.h"

struct lm_starter_slice {
	const char *name;
	double dur_ms;
};

struct lm_starter {
	const char *package, *process; /* either may be NULL */
	bool has_launch;
	const struct lm_starter_slice *candidates; /* for anchors */
	size_t candidate_count;
	const char *domains; /* the text of that section, or NULL */
};

/* Appends the config. Whatever bytes the names hold, it loads and its globs match them. */
void lm_starter_put(const struct lm_starter *starter, struct lm_buf *out);

#endif
