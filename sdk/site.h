/* site.h - the library's own copies of the literals that macros were given.
 *
 * A site's category and static name are copied when it is first reached, and its events hold only
 * the copy's id. A plug-in can therefore be unloaded before they are written. Copies never change
 * or go, equal ones are shared, and making one takes no lock and no system call.
 */
#ifndef LM_SDK_SITE_H
#define LM_SDK_SITE_H

#include <lagmap/lagmap.h>

#include "wire/span.h"

/* The id of no site. Its category and name are absent. */
#define LM_NO_SITE 0u

static inline uint32_t lm_site_id(const struct lagmap_site_ *site)
{
	return __atomic_load_n(&site->id, __ATOMIC_ACQUIRE);
}

struct lm_span lm_site_category(uint32_t id);
struct lm_span lm_site_name(uint32_t id);

/* Sets the categories of the next capture: names, or prefixes that end in '*', between commas.
 * NULL is all. False if there is no room left. */
bool lm_sites_choose(const char *categories);

#endif
