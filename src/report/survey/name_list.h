/* name_list.h - what the masks will see: the document of `lagmap names`, and its view. */
#ifndef LM_NAME_LIST_H
#define LM_NAME_LIST_H

#include <regex.h>

#include "analysis/survey.h"
#include "render/text_page.h"

struct lm_name_filter {
	const regex_t *pattern; /* searched in the family's name; may be NULL */
	double least_ms;	/* of its total */
	size_t most;		/* families in each section */
};

/* The caller releases *ret with json_decref(). */
int lm_name_list_create(const struct lm_subject *subject, const struct lm_catalog *catalog,
			const struct lm_name_filter *filter, struct lm_error *err, json_t **ret);

void lm_name_list_render(const json_t *list, const struct lm_page *page);

#endif
