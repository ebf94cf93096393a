#include "read/proto/queue.h"

#include "read/proto/part_decoder.h"

/* A trace with no snapshot at all is taken to be on one clock. */
static void convert_times(struct lm_proto_reader *reader, uint32_t clock, struct lm_event_run *run)
{
	if (lm_clocks_is_trace_clock(&reader->clocks, clock) || !reader->clocks.links.count)
		return;
	run->is_in_order = false;
	lm_vec_for_each(struct lm_event, event, &run->events) {
		if (!lm_clocks_convert(&reader->clocks, clock, &event->ts)) {
			lm_stats_add(&reader->source->stats, LM_STAT_CLOCK_SYNC_FAILURE,
				     LM_NO_INDEX, (int64_t)run->events.count);
			run->events.count = 0;
			return;
		}
		event->ts = LM_MIN(event->ts, LM_LATEST_TIME);
	}
}

static bool append(struct lm_event_run *run, const struct lm_event_run *more)
{
	if (!lm_vec_reserve(&run->events, run->events.count + more->events.count))
		return false;
	run->is_in_order = false;
	lm_vec_for_each(const struct lm_event, event, &more->events)
		run->events.items[run->events.count++] = *event;
	return true;
}

static bool sort(struct lm_event_run *run)
{
	size_t count = run->events.count;
	LM_VEC(struct lm_keyed) keys = { 0 };
	struct lm_event_run sorted = { 0 };
	bool is_kept = lm_vec_reserve(&keys, count) && lm_vec_reserve(&sorted.events, count);
	for (size_t i = 0; is_kept && i < count; i++)
		keys.items[i] = (struct lm_keyed){ run->events.items[i].ts, i };
	is_kept = is_kept && lm_sort_keyed(keys.items, count);
	for (size_t i = 0; is_kept && i < count; i++)
		sorted.events.items[sorted.events.count++] = run->events.items[keys.items[i].value];
	lm_vec_deinit(&keys);
	lm_vec_deinit(&run->events);
	*run = sorted;
	return is_kept;
}

static bool take_stretch(struct lm_queue *queue, struct lm_proto_reader *reader,
			 struct lm_parts *parts)
{
	const struct lm_kernel_queue *kernel =
		&reader->queues.items[queue->number - LM_TOKEN_QUEUES];
	struct lm_event_run more = { 0 };
	bool is_kept = true;
	for (int64_t latest = 0; is_kept && queue->next_part < kernel->parts.count;
	     queue->next_part++) {
		const struct lm_queue_part *part = &kernel->parts.items[queue->next_part];
		bool is_first = !queue->stretch.events.count;
		if (!is_first && part->earliest >= latest)
			break;
		struct lm_event_run *run = is_first ? &queue->stretch : &more;
		is_kept = lm_parts_take(parts, queue->number, queue->next_part, run);
		convert_times(reader, reader->bundles.items[part->bundle].clock, run);
		is_kept = is_kept && (is_first || append(&queue->stretch, &more));
		latest = LM_MAX(latest, part->latest);
	}
	lm_vec_deinit(&more.events);
	return is_kept;
}

bool lm_queue_refill(struct lm_queue *queue, struct lm_proto_reader *reader, struct lm_parts *parts)
{
	struct lm_event_run *stretch = &queue->stretch;
	stretch->events.count = 0;
	if (queue->next_part == lm_parts_in_queue(reader, queue->number))
		return true;
	if (queue->number < LM_TOKEN_QUEUES)
		return lm_parts_take(parts, queue->number, queue->next_part++, stretch);
	if (!take_stretch(queue, reader, parts) || (!stretch->is_in_order && !sort(stretch)))
		return false;

	/* A later snapshot's offset may step back behind what has been given out. */
	for (size_t i = 0; i < stretch->events.count && stretch->events.items[i].ts < queue->latest;
	     i++)
		stretch->events.items[i].ts = queue->latest;
	if (stretch->events.count)
		queue->latest = lm_vec_last(&stretch->events)->ts;
	return true;
}
