#include "export/cut/counter_edges.h"

#include "model/trackers.h"

struct counter {
	lm_str type, name;
	uint32_t subject; /* a CPU or a described track, if it takes one to tell counters apart */
};

void lm_counter_edges_deinit(struct lm_counter_edges *edges)
{
	lm_vec_deinit(&edges->values);
	lm_map_deinit(&edges->by_counter);
	lm_map_deinit(&edges->known_memories);
}

static bool identify(const struct lm_model *model, const struct lm_event *event,
		     struct lm_owner owner, struct counter *ret)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	switch (event->kind) {
	case LM_EVENT_MARKER:
		*ret = (struct counter){ model->words[LM_WORD_ATRACE_COUNTER],
					 kernel->marker.name };
		/* Repeating the counter of kills would repeat a kill. */
		return kernel->marker.phase == 'C' &&
		       kernel->marker.name != model->words[LM_WORD_KILL_COUNTER];
	case LM_EVENT_GAUGE:
		*ret = (struct counter){ kernel->gauge.type, kernel->gauge.name };
		if (kernel->gauge.scope == LM_SCOPE_CPU)
			ret->subject = (uint32_t)kernel->gauge.subject;
		return true;
	case LM_EVENT_RSS:
		*ret = (struct counter){ model->words[LM_WORD_PROCESS_MEMORY],
					 lm_memory_name(model, kernel->rss.member) };
		return owner.utid != LM_NONE && kernel->rss.bytes >= 0;
	case LM_EVENT_COUNTER:
		*ret = (struct counter){ event->counter.type, event->name, event->counter.track };
		if (event->counter.scope == LM_SCOPE_CPU)
			ret->subject = event->cpu;
		return true;
	default:
		return false;
	}
}

static void make_own(struct lm_event *rss, int32_t tid)
{
	rss->tid = tid;
	rss->pid = 0;
	rss->kernel.comm = LM_STR_NULL;
	rss->kernel.rss.is_own = true;
	rss->flags |= LM_EVENT_REWORDED;
}

/* Makes a sample stand without the events before it, and without a thread that may have ended. */
static void detach(const struct lm_trace *trace, struct lm_last_value *value)
{
	struct lm_event *event = &value->sample.event;
	bool is_gauge = event->kind == LM_EVENT_GAUGE;
	if (is_gauge && event->name == event->kernel.gauge.name)
		event->flags &= ~LM_EVENT_UNLISTED;
	if (event->kind == LM_EVENT_COUNTER)
		event->flags |= LM_EVENT_UNLISTED; /* no sample follows it here */
	if (value->owner.utid == LM_NONE || event->kind == LM_EVENT_COUNTER)
		return;
	int32_t tid = trace->threads.tid[value->owner.utid];
	if (value->owner.upid != LM_NONE) {
		tid = trace->processes.pid[value->owner.upid];
		value->owner.utid = LM_NONE;
	}
	event->flags |= LM_EVENT_REWORDED;
	if (is_gauge)
		event->kernel.gauge.subject = tid;
	else
		make_own(event, tid);
}

void lm_counter_edges_note(struct lm_counter_edges *edges, const struct lm_census *census,
			   const struct lm_event *event, struct lm_owner owner, int64_t from)
{
	struct counter counter;
	if (event->flags & LM_EVENT_EARLY || !identify(census->model, event, owner, &counter))
		return;
	struct lm_last_value value = { { *event, event->ts < from ? census->number : 0 }, owner };
	detach(census->trace, &value);

	bool is_threads = value.owner.utid != LM_NONE;
	uint64_t what = lm_pair(counter.type, counter.name);
	uint64_t whose =
		lm_pair(counter.subject * 2 + is_threads, is_threads ? owner.utid : owner.upid);
	uint32_t at = lm_map_get(&edges->by_counter, what, whose);
	if (at != LM_NONE)
		edges->values.items[at] = value;
	else
		edges->failed |= !lm_vec_append(&edges->values, value) ||
				 !lm_map_put(&edges->by_counter, what, whose,
					     (uint32_t)edges->values.count - 1);
}

bool lm_counter_edges_bind(struct lm_counter_edges *edges, const struct lm_census *census,
			   struct lm_owner owner, struct lm_event *event)
{
	uint32_t mm_id = event->kernel.rss.mm_id;
	if (owner.utid == LM_NONE || !event->kernel.rss.has_mm_id)
		return owner.utid != LM_NONE;
	if (!event->kernel.rss.is_own && lm_map_get(&edges->known_memories, mm_id, 0) == LM_NONE)
		make_own(event, census->trace->threads.tid[owner.utid]);
	edges->failed |= !lm_map_put(&edges->known_memories, mm_id, 0, 0);
	return true;
}
