/* replies.h - the engine's commands at the command line: their replies printed and saved. */
#ifndef LM_REPLIES_H
#define LM_REPLIES_H

#include "engine/engine.h"
#include "render/text_page.h"

/* These return an exit status, or a negative code. */
int lm_run_engine_command(const struct lm_call *call, struct lm_error *err);
int lm_gate_status(const json_t *comparison, struct lm_error *err);

int lm_print_reply(const struct lm_call *call, const struct lm_reply *reply, struct lm_error *err);

/* As JSON under --json, else rendered. Takes the document, which is NULL if memory ran out. */
int lm_print_document(const struct lm_call *call, json_t *document, lm_render_fn *render,
		      struct lm_error *err);

/* `view` of a trace, under those of the call's flags that it knows. `title` may be NULL. */
int lm_run_view(const struct lm_call *call, const char *trace, const char *title, const char *page,
		struct lm_error *err);

#endif
