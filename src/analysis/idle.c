#include "analysis/idle.h"

#include "base/words.h"

/* Parts of names, since sampled stacks add packages and signatures. */
static const char *const loop_frames[] = {
	"nativePollOnce",  "MessageQueue.next", "os.Looper.loop",	  "ActivityThread.main",
	"Looper::poll",	   "ALooper_poll",	"MessageQueue::pollOnce", "g_main_context_poll",
	"g_main_loop_run", "uv__io_poll",	"QEventLoop::exec",	  NULL,
};

static const char *const polling_calls[] = {
	"epoll_wait", "epoll_pwait", "epoll_pwait2", "poll", "ppoll",
	"select",     "pselect",     "pselect6",     NULL,
};

static const char *const messages[] = {
	"Choreographer#doFrame",
	"deliverInputEvent",
	"bindApplication",
	"activityStart",
	"activityRestart",
	"activityResume",
	"activityPause",
	"activityStop",
	"activityDestroy",
	"serviceCreate",
	"serviceStart",
	"serviceBind",
	"broadcastReceive",
	"clientTransaction",
	"Looper.dispatch",
	"android.os.Handler",
	NULL,
};

enum lm_idleness lm_idleness_of(struct lm_span name)
{
	/* The second is of Chrome's profiles. */
	if (lm_span_holds_any(name, loop_frames) || lm_span_is(name, "(idle)"))
		return LM_IDLE_ALWAYS;
	/* Without a prefix, "poll" and "select" may be anybody's sections. */
	bool is_call = lm_span_skip(&name, "sys_") || lm_span_skip(&name, "__") ||
		       lm_span_starts(name, "epoll_");
	return is_call && lm_span_is_any(name, polling_calls) ? LM_IDLE_AS_ITS_PARENT
							      : LM_IDLE_NEVER;
}

bool lm_slice_is_idle(const struct lm_trace *trace, uint32_t slice)
{
	for (; slice != LM_NONE; slice = trace->slices.parent_id[slice]) {
		enum lm_idleness idleness =
			lm_idleness_of(lm_str_span(trace->strings, trace->slices.name[slice]));
		if (idleness != LM_IDLE_AS_ITS_PARENT)
			return idleness == LM_IDLE_ALWAYS;
	}
	return true;
}

bool lm_is_looper_message(struct lm_span name)
{
	return lm_span_starts_any(name, messages);
}
