#include "export/cut/slice_edges.h"

/* A binder_transaction_received that begins or ends a slice. */
struct lm_kept_receipt {
	uint32_t place; /* in the clip */
	uint64_t send;
	char phase; /* of the marker that does the same */
	lm_str name, category;
	struct lm_owner owner;
};

void lm_slice_edges_deinit(struct lm_slice_edges *edges)
{
	lm_vec_deinit(&edges->receipts);
	lm_map_deinit(&edges->kept_sends);
}

static uint32_t keep(struct lm_slice_edges *edges, const struct lm_event *event, uint64_t number)
{
	if (event->kind == LM_EVENT_BINDER_CALL || event->kind == LM_EVENT_BINDER_REPLY)
		edges->clip->failed |= !lm_map_put(&edges->kept_sends, number, 0, 0);
	return lm_clip_keep(edges->clip, event, number);
}

static void make_marker(const struct lm_slice_edges *edges, struct lm_event *event,
			struct lm_marker_event marker)
{
	event->kind = LM_EVENT_MARKER;
	event->name = lm_intern_text(edges->census->trace->strings, "print");
	event->args = 0;
	event->kernel.marker = marker;
}

static void note_receipt(struct lm_slice_edges *edges, struct lm_kept_receipt receipt)
{
	if (receipt.send)
		edges->clip->failed |= !lm_vec_append(&edges->receipts, receipt);
}

static void keep_end(struct lm_slice_edges *edges, const struct lm_found_slice *slice)
{
	struct lm_event end = *slice->end;
	/* A failure ends a call only after the command that announced it, just before the send. */
	if (end.kind == LM_EVENT_BINDER_RETURN && slice->begin.event.ts <= edges->clip->from)
		make_marker(edges, &end, (struct lm_marker_event){ 'E' });
	note_receipt(edges,
		     (struct lm_kept_receipt){ keep(edges, &end, slice->end_number),
					       slice->end_send, 'E', .owner = slice->owner });
}

/* A slice that was ended along with its parent needs no event: its parent's does the same again. */
void lm_slice_edges_add(struct lm_slice_edges *edges, const struct lm_found_slice *slice)
{
	if (!lm_clip_overlaps(edges->clip, slice->begin.event.ts, slice->end_ts))
		return;
	uint32_t begin = keep(edges, &slice->begin.event, slice->begin.number);
	note_receipt(edges, (struct lm_kept_receipt){ begin, slice->begin_send,
						      slice->is_whole ? 'I' : 'B', slice->name,
						      slice->category, slice->owner });
	if (slice->detail.number)
		keep(edges, &slice->detail.event, slice->detail.number);
	if (slice->end)
		keep_end(edges, slice);
}

/* Only a track event has a category, but only a marker stays in order with the markers nested in
 * it. An instant has none of those. */
static void stand_in(struct lm_slice_edges *edges, const struct lm_kept_receipt *receipt)
{
	struct lm_event *event = &edges->clip->events.items[receipt->place];
	uint32_t upid = lm_census_process(edges->census, receipt->owner);
	int32_t pid = upid == LM_NONE ? 0 : edges->census->trace->processes.pid[upid];
	if (receipt->phase != 'I' || !pid) {
		make_marker(edges, event,
			    (struct lm_marker_event){ receipt->phase, pid, receipt->name });
		edges->clip->lost_categories += receipt->phase != 'E';
		return;
	}
	*event = (struct lm_event){
		.ts = event->ts,
		.tid = event->tid,
		.pid = pid,
		.name = receipt->name,
		.cpu = LM_NO_CPU,
		.kind = LM_EVENT_INSTANT,
		.slice = { 0, LM_NO_THREAD_TIME, LM_NO_THREAD_TIME, receipt->category },
	};
}

void lm_slice_edges_finish(struct lm_slice_edges *edges)
{
	lm_vec_for_each(const struct lm_kept_receipt, receipt, &edges->receipts)
		if (!edges->clip->failed &&
		    lm_map_get(&edges->kept_sends, receipt->send, 0) == LM_NONE)
			stand_in(edges, receipt);
}
