#include "export/cut/slice_edges.h"

/* A slice that a receipt begins or ends. */
struct lm_kept_receipt {
	uint32_t begin, end; /* places in the clip; `end` may be LM_NONE */
	uint64_t begin_send, end_send, end_number;
	lm_str name, category;
	int32_t pid;
	bool is_whole;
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

static void make_end_marker(const struct lm_slice_edges *edges, struct lm_event *event)
{
	event->kind = LM_EVENT_MARKER;
	event->name = lm_intern_text(edges->strings, "print");
	event->args = 0;
	event->kernel.marker = (struct lm_marker_event){ .phase = 'E' };
}

static void make_track_event(struct lm_event *event, enum lm_event_kind kind,
			     const struct lm_kept_receipt *receipt, int32_t tid)
{
	*event = (struct lm_event){
		.ts = event->ts,
		.tid = tid,
		.pid = receipt->pid,
		.name = receipt->name,
		.cpu = LM_NO_CPU,
		.kind = kind,
		.slice = { 0, LM_NO_THREAD_TIME, LM_NO_THREAD_TIME, receipt->category },
	};
}

static bool has_send(const struct lm_slice_edges *edges, uint64_t send)
{
	return !send || lm_map_get(&edges->kept_sends, send, 0) != LM_NONE;
}

/* A slice that was ended along with its parent needs no event: its parent's does the same again. */
void lm_slice_edges_add(struct lm_slice_edges *edges, const struct lm_found_slice *slice,
			int32_t pid)
{
	struct lm_clip *clip = edges->clip;
	const struct lm_event *begin = &slice->begin.event;
	if (!lm_clip_overlaps(clip, begin->ts, slice->end_ts))
		return;
	struct lm_kept_receipt receipt = {
		.begin = keep(edges, begin, slice->begin.number),
		.end = slice->end ? keep(edges, slice->end, slice->end_number) : LM_NONE,
		.begin_send = slice->begin_send,
		.end_send = slice->end_send,
		.end_number = slice->end_number,
		.name = slice->name,
		.category = slice->category,
		.pid = pid,
		.is_whole = slice->is_whole,
	};
	if (slice->detail.number)
		keep(edges, &slice->detail.event, slice->detail.number);
	if (receipt.begin_send || receipt.end_send)
		clip->failed |= !lm_vec_append(&edges->receipts, receipt);

	/* A failure ends a call only after the command that announced it, just before the send. */
	if (!clip->failed && slice->end && slice->end->kind == LM_EVENT_BINDER_RETURN &&
	    begin->ts <= clip->from)
		make_end_marker(edges, &clip->events.items[receipt.end]);
}

void lm_slice_edges_finish(struct lm_slice_edges *edges)
{
	if (edges->clip->failed)
		return;
	struct lm_event *events = edges->clip->events.items;
	lm_vec_for_each(struct lm_kept_receipt, receipt, &edges->receipts) {
		if (has_send(edges, receipt->begin_send))
			continue;
		int32_t tid = events[receipt->begin].tid;
		make_track_event(&events[receipt->begin],
				 receipt->is_whole ? LM_EVENT_INSTANT : LM_EVENT_BEGIN, receipt,
				 tid);
		if (receipt->end == LM_NONE)
			continue;
		make_track_event(&events[receipt->end], LM_EVENT_END, receipt, tid);
		lm_map_take(&edges->kept_sends, receipt->end_number, 0);
		receipt->end_send = 0;
	}
	lm_vec_for_each(const struct lm_kept_receipt, receipt, &edges->receipts)
		if (!has_send(edges, receipt->end_send))
			make_end_marker(edges, &events[receipt->end]);
}
