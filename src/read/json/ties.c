#include "read/json/ties.h"

#include "base/map.h"
#include "base/sort.h"

#define RANK_OF_ENDS INT64_MIN
#define RANK_OF_THE_REST 0

struct untier {
	struct lm_sink sink;
	struct lm_emitter *out;
	LM_VEC(struct lm_event) tied; /* of the latest time, as written */
	LM_VEC(struct lm_keyed) ranks;
	struct lm_map open_begins; /* how many of `tied` each (pid, tid) has */
	int64_t early_ends;	   /* that went ahead of their own begin */
	bool failed;
};

static uint32_t take_open_begins(struct untier *untier, const struct lm_event *event)
{
	uint32_t count =
		lm_map_take(&untier->open_begins, (uint32_t)event->pid, (uint32_t)event->tid);
	return count == LM_NONE ? 0 : count;
}

static void put_open_begins(struct untier *untier, const struct lm_event *event, uint32_t count)
{
	untier->failed |= count && !lm_map_put(&untier->open_begins, (uint32_t)event->pid,
					       (uint32_t)event->tid, count);
}

static int64_t rank_of(struct untier *untier, const struct lm_event *event, int64_t rank_before)
{
	if (event->kind == LM_EVENT_COMPLETE)
		return -event->slice.dur;
	if (event->kind == LM_EVENT_FLOW && event->flow.step < LM_FLOW_START)
		return rank_before; /* it binds to the event before it */
	if (event->kind == LM_EVENT_BEGIN)
		put_open_begins(untier, event, take_open_begins(untier, event) + 1);
	if (event->kind != LM_EVENT_END)
		return RANK_OF_THE_REST;
	uint32_t open = take_open_begins(untier, event);
	put_open_begins(untier, event, open ? open - 1 : 0);
	untier->early_ends += open > 0;
	return RANK_OF_ENDS;
}

static void pass_on(struct untier *untier, const struct lm_event *tied, size_t count)
{
	if (count == 1) {
		*lm_emit(untier->out) = *tied;
		return;
	}
	if (!lm_vec_reserve(&untier->ranks, count)) {
		untier->failed = true;
		return;
	}
	struct lm_keyed *ranks = untier->ranks.items;
	for (size_t i = 0; i < count; i++)
		ranks[i] =
			(struct lm_keyed){ rank_of(untier, &tied[i], i ? ranks[i - 1].key : 0), i };
	untier->failed |= !lm_sort_keyed(ranks, count);
	for (size_t i = 0; i < count; i++) {
		*lm_emit(untier->out) = tied[ranks[i].value];
		if (untier->open_begins.count)
			take_open_begins(untier, &tied[i]);
	}
}

static void pass_on_held(struct untier *untier)
{
	pass_on(untier, untier->tied.items, untier->tied.count);
	untier->tied.count = 0;
}

/* The first and the last time of a batch may go on in its neighbours, so their events are held. */
static int consume(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct untier *untier = (struct untier *)sink;
	for (size_t from = 0, to; from < count; from = to) {
		for (to = from + 1; to < count && events[to].ts == events[from].ts;)
			to++;
		if (untier->tied.count && untier->tied.items->ts != events[from].ts)
			pass_on_held(untier);
		if (to < count && !untier->tied.count)
			pass_on(untier, events + from, to - from);
		else
			for (size_t i = from; i < to; i++)
				untier->failed |= !lm_vec_append(&untier->tied, events[i]);
	}
	return untier->failed || untier->out->failed ? lm_fail_memory(err) : 0;
}

int lm_json_deliver_untied(struct lm_backlog *backlogs, size_t count, struct lm_source *source,
			   struct lm_sink *sink, struct lm_error *err)
{
	struct lm_relay *relay =
		lm_relay_create(sink, source->options.threads, (struct lm_chore){ 0 });
	if (!relay)
		return lm_fail_memory(err);
	struct untier untier = { .sink = { consume }, .out = lm_relay_emitter(relay) };
	int rc = lm_backlog_deliver(backlogs, count, &untier.sink, err);
	if (!rc)
		pass_on_held(&untier);
	lm_stats_add(&source->stats, LM_STAT_JSON_EARLY_ENDS, LM_NO_INDEX, untier.early_ends);
	lm_vec_deinit(&untier.tied);
	lm_vec_deinit(&untier.ranks);
	lm_map_deinit(&untier.open_begins);

	/* The sink's own failure explains any other. */
	int sink_rc = lm_relay_finish(relay, err);
	if (!sink_rc && untier.failed)
		return lm_fail_memory(err);
	return sink_rc ? sink_rc : rc;
}
