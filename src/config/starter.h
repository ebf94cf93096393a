/* starter.h - the first lagmap.yml of a project, written from what one trace showed. */
#ifndef LM_CONFIG_STARTER_H
#define LM_CONFIG_STARTER_H

#include "base/error.h"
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

/* Writes the config at `path`, and a .gitignore in `state_directory` unless one is there. Whatever
 * bytes the names hold, the config loads and its globs match them. */
int lm_starter_write(const struct lm_starter *starter, const char *path,
		     const char *state_directory, struct lm_error *err);

#endif
