/* probe.h - what is in a trace: the document of `lagmap probe`, and its view. */
#ifndef LM_PROBE_H
#define LM_PROBE_H

#include "analysis/subject.h"
#include "render/text_page.h"

/* The caller releases *ret with json_decref(). */
int lm_probe_create(const struct lm_subject *subject, const struct lm_settings *settings,
		    struct lm_error *err, json_t **ret);

void lm_probe_render(const json_t *probe, const struct lm_page *page);

#endif
