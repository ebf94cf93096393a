/* domains.h - which names are markers: the config's domains, and those with the temp prefix.
 *
 * Most domains are plain names, and those are searched and not tried one by one.
 */
#ifndef LM_ANALYSIS_DOMAINS_H
#define LM_ANALYSIS_DOMAINS_H

#include "config/config.h"

struct lm_indexed_domain {
	const char *slice;
	size_t place; /* among the settings' domains */
};

struct lm_domain_index {
	const char *temp_prefix;
	LM_VEC(struct lm_indexed_domain) sorted, globs;
};

/* The settings must outlive the index. False when out of memory; deinit is safe either way. */
bool lm_domain_index_init(struct lm_domain_index *index, const struct lm_settings *settings);
void lm_domain_index_deinit(struct lm_domain_index *index);

/* Sets `was_seen`, unless it is NULL, for each of the settings' domains that matches. */
bool lm_is_marker(const struct lm_domain_index *index, const char *name, bool *was_seen);

#endif
