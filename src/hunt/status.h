/* status.h - where a project's work stands, read from its files, and what to do next. */
#ifndef LM_HUNT_STATUS_H
#define LM_HUNT_STATUS_H

#include "config/config.h"
#include "render/text_page.h"

/* `config` is --config or NULL, and `fault` says why it did not load, or is NULL. */
int lm_status_create(const struct lm_settings *settings, const char *config, const char *fault,
		     struct lm_error *err, json_t **ret);

lm_render_fn lm_status_render;

#endif
