/* names.h - what the analysis needs to know of a slice's name, worked out once for each string. */
#ifndef LM_NAMES_H
#define LM_NAMES_H

#include "base/strings.h"
#include "wire/buf.h"

struct lm_names {
	struct lm_strings *strings;
	const char *temp_prefix;
	lm_str unnamed;
	lm_str *families; /* by name; LM_STR_NULL until asked for */
	uint32_t count;	  /* of the strings that the trace had at the start */
	struct lm_buf scratch;
};

/* False when out of memory; deinit is safe either way. */
bool lm_names_init(struct lm_names *names, struct lm_strings *strings, const char *temp_prefix);
void lm_names_deinit(struct lm_names *names);

/* The name itself, or one to show for a slice that has none. */
static inline lm_str lm_names_shown(const struct lm_names *names, lm_str name)
{
	return name ? name : names->unnamed;
}

/* For lm_names_family. */
lm_str lm_names_fold(struct lm_names *names, lm_str name);

/* Running out of memory shows in lm_names_failed(). */
static inline lm_str lm_names_family(struct lm_names *names, lm_str name)
{
	if (name < names->count && names->families[name])
		return names->families[name];
	return lm_names_fold(names, name);
}

/* Adds a name to a group that is shown as *spelling: its one name, else its family. */
static inline void lm_names_respell(struct lm_names *names, lm_str *spelling, lm_str name)
{
	if (*spelling != name)
		*spelling = *spelling ? lm_names_family(names, name) : name;
}

bool lm_names_failed(const struct lm_names *names);

/* A pattern from the user matches as a GLOB, or as plain text: names may hold brackets. */
bool lm_pattern_matches(const char *pattern, const char *text);

#endif
