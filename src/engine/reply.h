/* reply.h - a reply from the inside: what a command finds ready, and what it fills in. */
#ifndef LM_ENGINE_REPLY_H
#define LM_ENGINE_REPLY_H

#include "analysis/repeats.h"
#include "engine/loaded.h"
#include "engine/settings.h"
#include "page/timeline.h"
#include "render/text_page.h"

/* All of it is freed with the reply, so a command may return at any point. */
struct lm_reply {
	struct lm_engine_request request;
	const struct lm_call *call;
	struct lm_settings settings; /* these two as the command's `needs` ask */
	struct lm_catalog catalog;
	struct lm_reading reading;
	struct lm_loaded *loaded;  /* the trace that was loaded last */
	struct lm_repeats repeats; /* those that were analysed last */

	json_t *document;
	lm_render_fn *render; /* NULL if `text` is what people are shown */
	struct lm_buf text;
	enum lm_exit status;
	const char *found_input;
	int (*write_page)(struct lm_reply *reply, const char *title, FILE *out,
			  struct lm_error *err);
	struct lm_timeline_body *page_body; /* if the command made it ahead */
	void *state;			    /* the command's own */
	void (*free_state)(void *state);
};

/* For a command that has loaded the settings in its own way. */
int lm_reply_load_catalog(struct lm_reply *reply, struct lm_error *err);

/* Sets `loaded`. NULLs stand for the first operand and for the call's flags. */
int lm_reply_load(struct lm_reply *reply, const char *path, const struct lm_read_options *options,
		  struct lm_error *err);

/* Loads the first operand and tells which process was chosen. */
int lm_reply_subject(struct lm_reply *reply, struct lm_error *err, const struct lm_subject **ret);

#endif
