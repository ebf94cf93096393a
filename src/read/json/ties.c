#include "read/json/ties.h"

#include "base/map.h"
#include "base/sort.h"

/* Between the first two, a slice of some length ranks by that. */
#define RANK_OF_ENDS INT64_MIN
#define RANK_INSIDE_SLICES (-1)
#define RANK_OF_THE_REST 0
#define RANK_AFTER_ALL 1

static int64_t thread_of(const struct lm_event *event)
{
	return (int64_t)lm_pair((uint32_t)event->pid, (uint32_t)event->tid);
}

static size_t end_of_run(const struct lm_keyed *keys, size_t from, size_t count)
{
	size_t to = from + 1;
	while (to < count && keys[to].key == keys[from].key)
		to++;
	return to;
}

/* An open begin's key holds the position of the one around it. Ends get their slice's length too.
 */
static bool pair_up(struct lm_event **events, struct lm_keyed *keys, size_t count)
{
	struct lm_map tops = { 0 };
	bool has_memory = true;
	for (size_t i = 0; has_memory && i < count; i++) {
		struct lm_event *event = events[keys[i].value];
		uint32_t top = lm_map_get(&tops, (uint64_t)thread_of(event), 0);
		if (event->kind == LM_EVENT_BEGIN) {
			event->slice.dur = LM_LATEST_TIME;
			keys[i].key = top;
			top = (uint32_t)i;
		} else if (top != LM_NONE) {
			struct lm_event *begin = events[keys[top].value];
			event->slice.dur = begin->slice.dur =
				LM_MIN(event->ts - begin->ts, LM_LATEST_TIME);
			top = (uint32_t)keys[top].key;
		}
		if (top == LM_NONE)
			lm_map_take(&tops, (uint64_t)thread_of(event), 0);
		else
			has_memory = lm_map_put(&tops, (uint64_t)thread_of(event), 0, top);
	}
	lm_map_deinit(&tops);
	return has_memory;
}

bool lm_json_measure_begins(struct lm_backlog *backlogs, size_t count)
{
	LM_VEC(struct lm_event *) events = { 0 };
	LM_VEC(struct lm_keyed) keys = { 0 };
	bool has_memory = true;
	lm_backlogs_for_each(event, backlogs, count)
		if (event->kind == LM_EVENT_BEGIN || event->kind == LM_EVENT_END)
			has_memory &= lm_vec_append(&keys,
						    (struct lm_keyed){ event->ts, events.count }) &&
				      lm_vec_append(&events, event);
	has_memory = has_memory && lm_sort_keyed(keys.items, keys.count) &&
		     pair_up(events.items, keys.items, keys.count);
	lm_vec_deinit(&events);
	lm_vec_deinit(&keys);
	return has_memory;
}

/* Equal for the begins and ends that nest in each other. */
static int64_t stack_of(const struct lm_event *event)
{
	if (event->kind == LM_EVENT_BEGIN || event->kind == LM_EVENT_END)
		return thread_of(event);
	return event->async.id ^ (int64_t)lm_pair(event->async.is_local ? (uint32_t)event->pid : 0,
						  event->async.id_scope);
}

struct pair {
	struct lm_event *begin;
	int64_t end_ts;
};

static bool is_pair(const struct lm_event *begin, const struct lm_event *end)
{
	return ((end->kind == LM_EVENT_END && begin->kind == LM_EVENT_BEGIN) ||
		(end->kind == LM_EVENT_ASYNC_END && begin->kind == LM_EVENT_ASYNC_BEGIN)) &&
	       end->ts > begin->ts && stack_of(begin) == stack_of(end);
}

/* `places` has positions in `pairs`, as written, of begins of one time and one stack. */
static bool put_longest_first(const struct pair *pairs, const struct lm_keyed *places, size_t count)
{
	LM_VEC(struct lm_event) begins = { 0 };
	LM_VEC(struct lm_keyed) order = { 0 };
	bool has_memory = true;
	for (size_t i = 0; has_memory && i < count; i++) {
		struct pair pair = pairs[places[i].value];
		has_memory = lm_vec_append(&begins, *pair.begin) &&
			     lm_vec_append(&order, (struct lm_keyed){ ~pair.end_ts, i });
	}
	has_memory = has_memory && lm_sort_keyed(order.items, count);
	for (size_t i = 0; has_memory && i < count; i++)
		*pairs[places[i].value].begin = begins.items[order.items[i].value];
	lm_vec_deinit(&begins);
	lm_vec_deinit(&order);
	return has_memory;
}

static bool order_tied_pairs(const struct pair *pairs, struct lm_keyed *tied, size_t count)
{
	for (size_t i = 0; i < count; i++)
		tied[i].key = stack_of(pairs[tied[i].value].begin);
	bool has_memory = lm_sort_keyed(tied, count);
	for (size_t from = 0, to = 0; has_memory && from < count; from = to) {
		to = end_of_run(tied, from, count);
		has_memory = to - from == 1 || put_longest_first(pairs, tied + from, to - from);
	}
	return has_memory;
}

bool lm_json_order_pairs(struct lm_backlog *backlogs, size_t count)
{
	LM_VEC(struct pair) pairs = { 0 };
	LM_VEC(struct lm_keyed) starts = { 0 };
	bool has_memory = true, has_overlap = false;
	struct lm_event *before = NULL;
	lm_backlogs_for_each(event, backlogs, count) {
		if (before && is_pair(before, event)) {
			has_overlap |= pairs.count && before->ts < lm_vec_last(&pairs)->end_ts;
			has_memory &= lm_vec_append(&pairs, (struct pair){ before, event->ts });
		}
		before = event;
	}
	for (size_t i = 0; has_memory && has_overlap && i < pairs.count; i++)
		has_memory =
			lm_vec_append(&starts, (struct lm_keyed){ pairs.items[i].begin->ts, i });
	has_memory = has_memory && lm_sort_keyed(starts.items, starts.count);
	for (size_t from = 0, to = 0; has_memory && from < starts.count; from = to) {
		to = end_of_run(starts.items, from, starts.count);
		has_memory = to - from == 1 ||
			     order_tied_pairs(pairs.items, starts.items + from, to - from);
	}
	lm_vec_deinit(&pairs);
	lm_vec_deinit(&starts);
	return has_memory;
}

struct untier {
	struct lm_sink sink;
	struct lm_sink *next;
	struct lm_emitter *out;
	LM_VEC(struct lm_event) tied; /* of the latest time, as written */
	LM_VEC(struct lm_keyed) keys;
	bool failed;
};

static bool is_slice(const struct lm_event *event)
{
	return event->kind >= LM_EVENT_BEGIN && event->kind <= LM_EVENT_INSTANT;
}

static int64_t rank_of(const struct lm_event *event)
{
	if (!is_slice(event) || !event->slice.dur)
		return RANK_OF_THE_REST;
	return event->kind == LM_EVENT_END ? RANK_OF_ENDS : RANK_INSIDE_SLICES - event->slice.dur;
}

/* `own` has the positions in `tied` and `ranks` of one thread's events, as written. */
static void rank_thread(const struct lm_event *tied, const struct lm_keyed *own, size_t count,
			struct lm_keyed *ranks)
{
	int64_t later = RANK_OF_THE_REST;
	bool has_length = false;
	for (size_t i = count; i--;) {
		const struct lm_event *event = &tied[own[i].value];
		int64_t rank = rank_of(event);
		if (event->kind == LM_EVENT_COMPLETE && event->slice.dur)
			has_length = true;
		else if (is_slice(event) || (event->kind == LM_EVENT_FLOW && later == RANK_OF_ENDS))
			rank = later = LM_MIN(rank, later);
		ranks[own[i].value] = (struct lm_keyed){ rank, own[i].value };
	}
	/* A flow stays with the slice that it was written after. Else it prefers one of some
	 * length. */
	for (size_t i = 0; i < count; i++) {
		const struct lm_event *event = &tied[own[i].value];
		const struct lm_event *before = i ? &tied[own[i - 1].value] : NULL;
		int64_t *rank = &ranks[own[i].value].key;
		if (event->kind != LM_EVENT_FLOW)
			continue;
		if (before && (event->flow.step < LM_FLOW_START || before->kind == LM_EVENT_FLOW ||
			       (is_slice(before) && before->kind != LM_EVENT_END)))
			*rank = ranks[own[i - 1].value].key;
		else if (*rank != RANK_OF_ENDS)
			*rank = has_length ? RANK_INSIDE_SLICES : RANK_AFTER_ALL;
	}
}

static void pass_on(struct untier *untier, const struct lm_event *tied, size_t count)
{
	size_t others = 0;
	while (count > 1 && others < count && tied[others].kind != LM_EVENT_COMPLETE)
		others++;
	if (count == 1 || others == count) {
		for (size_t i = 0; i < count; i++)
			*lm_emit(untier->out) = tied[i];
		return;
	}
	if (!lm_vec_reserve(&untier->keys, 2 * count)) {
		untier->failed = true;
		return;
	}
	struct lm_keyed *threads = untier->keys.items, *ranks = threads + count;
	for (size_t i = 0; i < count; i++)
		threads[i] = (struct lm_keyed){ thread_of(&tied[i]), i };
	untier->failed |= !lm_sort_keyed(threads, count);
	for (size_t from = 0, to; from < count; from = to) {
		to = end_of_run(threads, from, count);
		rank_thread(tied, threads + from, to - from, ranks);
	}
	untier->failed |= !lm_sort_keyed(ranks, count);
	for (size_t i = 0; i < count; i++)
		*lm_emit(untier->out) = tied[ranks[i].value];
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
	if (!untier->next->expected)
		untier->next->expected = sink->expected;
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
		lm_relay_create(sink, source->options.threads, (struct lm_idle_work){ 0 });
	if (!relay)
		return lm_fail_memory(err);
	struct untier untier = { .sink = { consume },
				 .next = sink,
				 .out = lm_relay_emitter(relay) };
	int rc = lm_backlog_deliver(backlogs, count, &untier.sink, err);
	if (!rc)
		pass_on_held(&untier);
	lm_vec_deinit(&untier.tied);
	lm_vec_deinit(&untier.keys);

	/* The sink's own failure explains any other. */
	int sink_rc = lm_relay_finish(relay, err);
	if (!sink_rc && untier.failed)
		return lm_fail_memory(err);
	return sink_rc ? sink_rc : rc;
}
