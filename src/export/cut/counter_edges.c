#include "export/cut/counter_edges.h"

#include "base/places.h"

void lm_counter_edges_deinit(struct lm_counter_edges *edges)
{
	lm_vec_deinit(&edges->values);
	lm_map_deinit(&edges->by_counter);
	lm_map_deinit(&edges->known_memories);
	lm_map_deinit(&edges->closed);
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
	if (lm_gauge_is_whole_event(event))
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

void lm_counter_edges_follow(struct lm_counter_edges *edges, const struct lm_event *event,
			     struct lm_effect effect)
{
	edges->has_carrier = (event->kind == LM_EVENT_LANE || event->kind == LM_EVENT_REQUEST) &&
			     (effect.ends_slice || !effect.is_in_slice);
	if (!edges->has_carrier)
		return;
	edges->carrier = *event;
	edges->carrier_owner = effect.owner;
}

bool lm_counter_edges_is_awaited(struct lm_counter_edges *edges, const struct lm_listener *listener,
				 const struct lm_event *event, struct lm_effect effect)
{
	if (event->kind != LM_EVENT_COUNTER || !event->counter.looks_back)
		return false;
	uint32_t track = listener->trace->counters.track_id[effect.sample];
	if (lm_map_get(&edges->closed, track, 0) != LM_NONE)
		return false;
	edges->failed |= !lm_map_put(&edges->closed, track, 0, 0);
	return true;
}

void lm_counter_edges_note(struct lm_counter_edges *edges, const struct lm_listener *listener,
			   const struct lm_event *event, struct lm_effect effect, int64_t from)
{
	struct lm_last_value value = { { *event, event->ts < from ? listener->number : 0 },
				       effect.owner };
	detach(listener->trace, &value);
	struct lm_owner owner = value.owner;
	if (edges->has_carrier && event->kind == LM_EVENT_GAUGE &&
	    event->kernel.gauge.scope == LM_SCOPE_GLOBAL &&
	    event->kernel.gauge.type != listener->model->words[LM_WORD_KERNEL_COUNTER]) {
		value.sample.event = edges->carrier;
		value.owner = edges->carrier_owner;
	}

	/* The kernel's samples of a process join the polled ones only when the trace ends. */
	struct lm_track_key key = lm_counter_key(listener->model, effect.sample);
	bool is_threads = owner.utid != LM_NONE;
	bool needs_track = key.scope == LM_SCOPE_CPU || lm_event_described_track(event);
	uint64_t what = lm_pair(key.type, key.name);
	uint64_t whose = lm_pair((needs_track ? key.variant + 1 : 0) * 2 + is_threads,
				 is_threads ? owner.utid : owner.upid);
	uint32_t at = lm_vec_place(&edges->by_counter, what, whose, &edges->values, value);
	if (!(edges->failed |= at == LM_NONE))
		edges->values.items[at] = value;
}

bool lm_counter_edges_bind(struct lm_counter_edges *edges, const struct lm_listener *listener,
			   struct lm_owner owner, struct lm_event *event)
{
	uint32_t mm_id = event->kernel.rss.mm_id;
	if (owner.utid == LM_NONE || !event->kernel.rss.has_mm_id)
		return owner.utid != LM_NONE;
	if (!event->kernel.rss.is_own && lm_map_get(&edges->known_memories, mm_id, 0) == LM_NONE)
		make_own(event, listener->trace->threads.tid[owner.utid]);
	edges->failed |= !lm_map_put(&edges->known_memories, mm_id, 0, 0);
	return true;
}
