/* logs.c - the lines of Android's log, whose text stays in the input until a query asks for it. */
#include "model/trackers.h"

void lm_logs_on_line(struct lm_model *model, const struct lm_event *event)
{
	struct lm_logs *logs = &model->trace->logs;
	uint32_t row = lm_model_row(model, &logs->table);
	logs->ts[row] = event->ts;
	logs->utid[row] = LM_NONE;
	if (event->tid > 0 && event->pid >= 0)
		logs->utid[row] = lm_thread_in(model, event->tid, event->pid);
	logs->prio[row] = (int8_t)event->thread.log_priority;
	logs->args[row] = (int64_t)event->args;
}

static struct lm_span text_of(const struct lm_arg_list *args, const char *key)
{
	const struct lm_arg *arg = lm_arg_find(args, lm_span_of(key));
	return arg ? arg->text : (struct lm_span){ 0 };
}

/* A track event's log message is tagged with where it was written. */
static void take_message(struct lm_trace *trace, uint32_t row, const struct lm_arg_list *args)
{
	struct lm_span file = text_of(args, "track_event.log_message.file_name");
	const struct lm_arg *line =
		lm_arg_find(args, lm_span_of("track_event.log_message.line_number"));
	trace->logs.msg[row] =
		lm_intern(trace->strings, text_of(args, "track_event.log_message.message"));
	trace->logs.tag[row] =
		file.at && line ? lm_intern_printf(trace->strings, "%.*s:%u", LM_SPAN_ARG(file),
						   (uint32_t)line->integer)
				: lm_intern(trace->strings, file);
}

int lm_trace_read_logs(struct lm_trace *trace, struct lm_error *err)
{
	struct lm_logs *logs = &trace->logs;
	bool is_kept = lm_table_enable(&logs->table, &logs->tag) &&
		       lm_table_enable(&logs->table, &logs->msg);
	struct lm_arg_list args = { 0 };
	pthread_mutex_lock(&trace->decoding);
	for (uint32_t row = 0; is_kept && row < logs->table.count; row++) {
		lm_arg_list_clear(&args);
		lm_source_args(trace->source, (lm_args_ref)logs->args[row], &args);
		logs->tag[row] = lm_intern(trace->strings, text_of(&args, "tag"));
		logs->msg[row] = lm_intern(trace->strings, text_of(&args, "msg"));
		if (!logs->msg[row])
			take_message(trace, row, &args);
		is_kept = !args.failed;
	}
	pthread_mutex_unlock(&trace->decoding);
	lm_arg_list_deinit(&args);
	return is_kept && !lm_strings_failed(trace->strings) ? lm_source_check(trace->source, err)
							     : lm_fail_memory(err);
}
