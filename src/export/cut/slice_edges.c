#include "export/cut/slice_edges.h"

/* A binder_transaction_received that begins or ends a slice. */
struct lm_kept_receipt {
	uint32_t place; /* in the clip */
	int32_t transaction;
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
		edges->clip->failed |=
			!lm_map_put(&edges->kept_sends, (uint32_t)event->kernel.binder.id, 0, 0);
	return lm_clip_keep(edges->clip, event, number);
}

static void make_marker(const struct lm_slice_edges *edges, struct lm_event *event,
			struct lm_marker_event marker)
{
	event->kind = LM_EVENT_MARKER;
	event->name = lm_intern_text(edges->listener->trace->strings, "print");
	event->args = 0;
	event->kernel.marker = marker;
}

static void keep_edge(struct lm_slice_edges *edges, const struct lm_found_slice *slice,
		      const struct lm_numbered_event *edge, char phase)
{
	struct lm_kept_receipt receipt = { keep(edges, &edge->event, edge->number), .phase = phase,
					   .owner = slice->owner };
	if (edge->event.kind != LM_EVENT_BINDER_RECEIVED)
		return;
	receipt.transaction = edge->event.kernel.binder.id;
	if (phase != 'E') {
		receipt.name = slice->name;
		receipt.category = slice->category;
	}
	edges->clip->failed |= !lm_vec_append(&edges->receipts, receipt);
}

/* A slice that was ended along with its parent needs no event: its parent's does the same again. */
void lm_slice_edges_add(struct lm_slice_edges *edges, const struct lm_found_slice *slice)
{
	if (!lm_clip_overlaps(edges->clip, slice->begin.event.ts, slice->end_ts))
		return;
	keep_edge(edges, slice, &slice->begin, slice->is_whole ? 'I' : 'B');
	lm_vec_for_each(const struct lm_numbered_event, detail, &slice->details)
		keep(edges, &detail->event, detail->number);
	struct lm_numbered_event end = slice->end;
	/* A failure ends a call only after the command that announced it, just before the send. */
	if (end.event.kind == LM_EVENT_BINDER_RETURN && slice->begin.event.ts <= edges->clip->from)
		make_marker(edges, &end.event, (struct lm_marker_event){ 'E' });
	if (end.number)
		keep_edge(edges, slice, &end, 'E');
}

/* Only a track event has a category, but only a marker stays in order with the markers nested in
 * it. An instant has none of those. */
static void stand_in(struct lm_slice_edges *edges, const struct lm_kept_receipt *receipt)
{
	struct lm_event *event = &edges->clip->events.items[receipt->place];
	uint32_t upid = lm_listener_process(edges->listener, receipt->owner);
	int32_t pid = upid == LM_NONE ? 0 : edges->listener->trace->processes.pid[upid];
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
		    lm_map_get(&edges->kept_sends, (uint32_t)receipt->transaction, 0) == LM_NONE)
			stand_in(edges, receipt);
}
