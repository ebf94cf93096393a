#include "export/listener.h"

void lm_listener_note_threads(struct lm_listener *listener, int64_t ts)
{
	struct lm_mention mention = { ts, listener->number };
	while (listener->mentions.count < listener->trace->threads.table.count &&
	       lm_model_kept(listener->model, lm_vec_append(&listener->mentions, mention)))
		;
}

int lm_listener_init(struct lm_listener *listener, struct lm_source *source, struct lm_error *err)
{
	*listener = (struct lm_listener){ .trace = lm_trace_create_empty(source) };
	if (!listener->trace || !(listener->model = lm_model_create(listener->trace)))
		return lm_fail_memory(err);
	lm_listener_note_threads(listener, 0);
	return 0;
}

void lm_listener_deinit(struct lm_listener *listener)
{
	lm_model_destroy(listener->model);
	if (listener->trace)
		listener->trace->source = NULL;
	lm_trace_destroy(listener->trace);
	lm_vec_deinit(&listener->mentions);
}
