#include "read/proto/kernel_queue.h"

#include "read/proto/bundles.h"

static bool add_events(struct lm_queue_cursor *cursor, struct lm_span bundle, uint32_t state)
{
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(bundle); lm_pb_next(&pb, &field);) {
		struct lm_queued_event event = {
			field.number == LM_BUNDLE_EVENT ? lm_kernel_event_time(field.bytes) : -1,
			.message = { field.bytes.at, (uint32_t)field.bytes.size, state },
		};
		if (event.ts >= 0 && !lm_vec_append(&cursor->events, event))
			return false;
	}
	return true;
}

/* The lists of one kind of compact event; the last may be missing. */
enum {
	TIME,
	TID,
	PRIO,
	COMM,
	STATE_OR_CPU,
	FLAGS,
	LISTS
};

static const uint8_t compact_lists[][LISTS] = {
	[LM_QUEUE_SWITCHES] = { LM_SWITCH_TIME, LM_SWITCH_NEXT_PID, LM_SWITCH_NEXT_PRIO,
				LM_SWITCH_NEXT_COMM, LM_SWITCH_PREV_STATE },
	[LM_QUEUE_WAKINGS] = { LM_WAKING_TIME, LM_WAKING_PID, LM_WAKING_PRIO, LM_WAKING_COMM,
			       LM_WAKING_TARGET_CPU, LM_WAKING_FLAGS },
};

static bool add_compact(struct lm_queue_cursor *cursor, struct lm_span compact,
			struct lm_proto_pass *pass)
{
	LM_VEC(lm_str) comms = { 0 };
	bool is_kept = true;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(compact); lm_pb_find(&pb, LM_COMPACT_COMM, &field);)
		is_kept &= lm_vec_append(&comms, lm_kernel_intern(&pass->kernel, field.bytes));

	struct lm_pb_list lists[LISTS];
	for (size_t i = 0; i < LISTS; i++) {
		uint8_t number = compact_lists[cursor->queue->kind][i];
		lists[i] = lm_pb_list_open(number ? compact : (struct lm_span){ 0 }, number,
					   LM_PB_VARINT);
	}
	bool has_flags = lists[FLAGS].number;
	for (uint64_t ts = 0, delta; is_kept && lm_compact_next(&lists[TIME], &delta);) {
		uint64_t tid, prio, comm, state_or_cpu, flags = 0;
		if (!lm_compact_next(&lists[TID], &tid) || !lm_compact_next(&lists[PRIO], &prio) ||
		    !lm_compact_next(&lists[COMM], &comm) ||
		    !lm_compact_next(&lists[STATE_OR_CPU], &state_or_cpu) || comm >= comms.count ||
		    (ts += delta) > LM_LATEST_TIME) {
			lm_proto_count(pass->reader, LM_STAT_COMPACT_SCHED_ERRORS);
			break;
		}
		has_flags = has_flags && lm_compact_next(&lists[FLAGS], &flags);
		struct lm_queued_event event = {
			(int64_t)ts,
			.compact = { (int32_t)tid, comms.items[comm], (int16_t)prio,
				     (uint16_t)state_or_cpu, (uint8_t)flags },
		};
		is_kept = lm_vec_append(&cursor->events, event);
	}
	lm_vec_deinit(&comms);
	return is_kept;
}

static void convert_times(struct lm_queue_cursor *cursor, size_t from, uint32_t clock,
			  struct lm_proto_reader *reader)
{
	if (lm_clocks_is_trace_clock(&reader->clocks, clock))
		return;
	for (size_t i = from; i < cursor->events.count; i++) {
		int64_t *ts = &cursor->events.items[i].ts;
		if (!lm_clocks_convert(&reader->clocks, clock, ts) && reader->clocks.links.count) {
			lm_stats_add(&reader->source->stats, LM_STAT_CLOCK_SYNC_FAILURE,
				     LM_NO_INDEX, (int64_t)(cursor->events.count - i));
			cursor->events.count = i;
			return;
		}
		*ts = LM_MIN(*ts, LM_LATEST_TIME);
	}
}

static bool add_part(struct lm_queue_cursor *cursor, const struct lm_queue_part *part,
		     struct lm_proto_pass *pass)
{
	const struct lm_bundle *bundle = &pass->reader->bundles.items[part->bundle];
	struct lm_span bytes = lm_proto_bytes(pass->reader, bundle->offset, bundle->size);
	size_t from = cursor->events.count;
	bool is_kept;
	if (cursor->queue->kind == LM_QUEUE_EVENTS) {
		is_kept = add_events(cursor, bytes, bundle->state);
	} else {
		bytes = lm_proto_bytes(pass->reader, bundle->offset + bundle->compact_offset,
				       bundle->compact_size);
		is_kept = add_compact(cursor, bytes, pass);
	}
	pass->bytes_read += bytes.size;
	convert_times(cursor, from, bundle->clock, pass->reader);
	return is_kept;
}

static bool sort_events(struct lm_queue_cursor *cursor)
{
	size_t count = cursor->events.count, ordered = 1;
	const struct lm_queued_event *events = cursor->events.items;
	while (ordered < count && events[ordered - 1].ts <= events[ordered].ts)
		ordered++;
	if (ordered >= count)
		return true;

	LM_VEC(struct lm_keyed) keys = { 0 };
	struct lm_queue_cursor sorted = { 0 };
	bool is_kept = lm_vec_reserve(&keys, count) && lm_vec_reserve(&sorted.events, count);
	for (size_t i = 0; is_kept && i < count; i++)
		keys.items[i] = (struct lm_keyed){ events[i].ts, i };
	is_kept = is_kept && lm_sort_keyed(keys.items, count);
	for (size_t i = 0; is_kept && i < count; i++)
		sorted.events.items[sorted.events.count++] = events[keys.items[i].value];
	lm_vec_deinit(&keys);
	lm_vec_deinit(&cursor->events);
	cursor->events = sorted.events;
	return is_kept;
}

bool lm_queue_refill(struct lm_queue_cursor *cursor, struct lm_proto_pass *pass)
{
	const struct lm_kernel_queue *queue = cursor->queue;
	cursor->events.count = 0;
	for (int64_t latest = 0; cursor->next_part < queue->parts.count; cursor->next_part++) {
		const struct lm_queue_part *part = &queue->parts.items[cursor->next_part];
		if (cursor->events.count && part->earliest >= latest)
			break;
		if (!add_part(cursor, part, pass))
			return false;
		latest = LM_MAX(latest, part->latest);
	}
	if (!sort_events(cursor))
		return false;
	/* A later snapshot's offset may step back behind what has been given out. */
	lm_vec_for_each(struct lm_queued_event, event, &cursor->events) {
		if (event->ts >= cursor->latest)
			break;
		event->ts = cursor->latest;
	}
	if (cursor->events.count)
		cursor->latest = lm_vec_last(&cursor->events)->ts;
	return true;
}
