#include "read/proto/clocks.h"

#include "base/places.h"
#include "base/sort.h"
#include "wire/proto.h"

#define MOST_SNAPSHOT_CLOCKS 32
#define LONGEST_ROUTE 8
#define MOST_SEARCHED_CLOCKS 256

/* Damaged times may be anything; they wrap here and are refused where events are queued. */
static int64_t add_wrapping(int64_t a, int64_t b)
{
	return (int64_t)((uint64_t)a + (uint64_t)b);
}

void lm_clocks_deinit(struct lm_clocks *clocks)
{
	lm_vec_for_each(struct lm_clock_link, link, &clocks->links) {
		lm_vec_deinit(&link->times);
		lm_vec_deinit(&link->offsets);
	}
	lm_vec_deinit(&clocks->links);
	lm_vec_deinit(&clocks->clocks);
	lm_map_deinit(&clocks->clock_ids);
	lm_map_deinit(&clocks->link_ids);
}

uint32_t lm_clocks_get(struct lm_clocks *clocks, uint32_t sequence, uint64_t id)
{
	if (!id)
		return LM_NONE;
	uint32_t scope = id >= LM_CLOCK_FIRST_PRIVATE && id < 128 ? sequence : 0;
	uint32_t clock = lm_vec_place(&clocks->clock_ids, scope, id, &clocks->clocks,
				      { .unit = 1, .first_link = LM_NONE });
	clocks->failed |= clock == LM_NONE;
	return clock;
}

static uint32_t trace_clock(struct lm_clocks *clocks)
{
	if (!clocks->epoch) {
		clocks->epoch++;
		clocks->trace_clock = lm_clocks_get(clocks, 0, LM_CLOCK_BOOTTIME);
	}
	return clocks->trace_clock;
}

bool lm_clocks_is_trace_clock(struct lm_clocks *clocks, uint32_t clock)
{
	return clock == LM_NONE || clock == trace_clock(clocks);
}

static struct lm_clock_link *link_between(struct lm_clocks *clocks, uint32_t from, uint32_t to)
{
	uint32_t at = lm_map_get(&clocks->link_ids, from, to);
	if (at == LM_NONE) {
		struct lm_clock_link link = { to, clocks->clocks.items[from].first_link };
		at = (uint32_t)clocks->links.count;
		if (!lm_vec_append(&clocks->links, link))
			return NULL;
		if (!lm_map_put(&clocks->link_ids, from, to, at))
			return NULL;
		clocks->clocks.items[from].first_link = at;
		clocks->epoch++;
	}
	return &clocks->links.items[at];
}

void lm_clocks_link(struct lm_clocks *clocks, const struct lm_clock_reading *readings, size_t count)
{
	trace_clock(clocks);
	for (const struct lm_clock_reading *a = readings; a < readings + count; a++) {
		for (const struct lm_clock_reading *b = readings; b < readings + count; b++) {
			if (a->clock == b->clock || clocks->failed)
				continue;
			struct lm_clock_link *link = link_between(clocks, a->clock, b->clock);
			/* The search needs ascending times, and a clock that was set back has none.
			 */
			if (link && link->times.count && *lm_vec_last(&link->times) > a->ns)
				continue;
			int64_t offset = (int64_t)((uint64_t)b->ns - (uint64_t)a->ns);
			clocks->failed = !link || !lm_vec_append(&link->offsets, offset) ||
					 !lm_vec_append(&link->times, a->ns);
		}
	}
}

void lm_clocks_read_snapshot(struct lm_clocks *clocks, uint32_t sequence, struct lm_span message)
{
	struct lm_clock_reading readings[MOST_SNAPSHOT_CLOCKS];
	size_t count = 0;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_next(&pb, &field);) {
		if (field.number == 2 && field.value && !clocks->primary_id) {
			clocks->primary_id = (uint32_t)field.value;
			clocks->trace_clock = lm_clocks_get(clocks, 0, field.value);
			clocks->epoch++;
		}
		struct lm_pb_record record;
		if (field.number != 1 || count == LM_COUNT(readings) ||
		    !lm_pb_read(field.bytes, &record))
			continue;
		uint32_t id = lm_clocks_get(clocks, sequence, lm_pb_uint(&record, 1));
		if (id == LM_NONE)
			continue;
		struct lm_clock *clock = &clocks->clocks.items[id];
		clock->is_incremental = lm_pb_uint(&record, 3);
		clock->unit = lm_pb_uint(&record, 4) ? lm_pb_int64(&record, 4) : 1;
		clock->latest = (int64_t)(lm_pb_uint(&record, 2) * (uint64_t)clock->unit);
		readings[count++] = (struct lm_clock_reading){ id, clock->latest };
	}
	lm_clocks_link(clocks, readings, count);
}

int64_t lm_clocks_advance(struct lm_clocks *clocks, uint32_t id, uint64_t timestamp)
{
	if (id == LM_NONE)
		return (int64_t)timestamp;
	struct lm_clock *clock = &clocks->clocks.items[id];
	int64_t ns = (int64_t)(timestamp * (uint64_t)clock->unit);
	if (clock->is_incremental)
		ns = clock->latest = add_wrapping(clock->latest, ns);
	return ns;
}

/* A breadth-first search; returns the first link of a shortest route, or LM_NONE. */
static uint32_t find_route(const struct lm_clocks *clocks, uint32_t from)
{
	struct {
		uint32_t clock, first_link;
	} queue[MOST_SEARCHED_CLOCKS] = { { from, LM_NONE } };
	for (size_t at = 0, count = 1; at < count; at++) {
		uint32_t last = lm_map_get(&clocks->link_ids, queue[at].clock, clocks->trace_clock);
		if (last != LM_NONE)
			return at ? queue[at].first_link : last;
		for (uint32_t link = clocks->clocks.items[queue[at].clock].first_link;
		     link != LM_NONE && count < LM_COUNT(queue);
		     link = clocks->links.items[link].next) {
			size_t seen = 0;
			while (seen < count && queue[seen].clock != clocks->links.items[link].to)
				seen++;
			if (seen < count)
				continue;
			queue[count].clock = clocks->links.items[link].to;
			queue[count++].first_link = at ? queue[at].first_link : link;
		}
	}
	return LM_NONE;
}

bool lm_clocks_convert(struct lm_clocks *clocks, uint32_t id, int64_t *ns)
{
	int64_t time = *ns;
	for (int hop = 0; !lm_clocks_is_trace_clock(clocks, id); hop++) {
		struct lm_clock *clock = &clocks->clocks.items[id];
		if (clock->route_epoch != clocks->epoch) {
			clock->route = find_route(clocks, id);
			clock->route_epoch = clocks->epoch;
		}
		if (clock->route == LM_NONE || hop == LONGEST_ROUTE || clocks->failed)
			return false;
		const struct lm_clock_link *link = &clocks->links.items[clock->route];
		size_t after = link->times.count;
		if (time < link->times.items[after - 1])
			after = lm_lower_bound(link->times.items, after, time + 1);
		time = add_wrapping(time, link->offsets.items[after ? after - 1 : 0]);
		id = link->to;
	}
	*ns = time;
	return true;
}
