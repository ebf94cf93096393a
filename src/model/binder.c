/* binder.c - slices for binder calls, made by pairing each send with its receipt. */
#include "wire/binder.h"
#include "model/trackers.h"

/* A call that fails gets no reply, so only the commands around it can tell where it ends. Calls
 * nest, when a callee calls back and the caller calls again, so each thread keeps a stack. */
enum stage {
	ANNOUNCED,
	SENT,
};

enum lock {
	LOCK_WANTED = 1,
	LOCK_HELD = 2,
};

static struct lm_slice_label label(const struct lm_model *model, enum lm_word name)
{
	return (struct lm_slice_label){ model->words[name], model->words[LM_WORD_BINDER] };
}

static struct lm_binder_call *current_call(struct lm_model *model, uint32_t utid)
{
	uint32_t at = model->threads.items[utid].binder_call;
	return at == LM_NONE ? NULL : &model->binder_calls.items[at];
}

static void push_call(struct lm_model *model, uint32_t utid)
{
	uint32_t at = model->spare_binder_call;
	if (at != LM_NONE)
		model->spare_binder_call = model->binder_calls.items[at].outer;
	else if (lm_model_kept(model, lm_vec_push(&model->binder_calls)))
		at = (uint32_t)model->binder_calls.count - 1;
	else
		return;
	model->binder_calls.items[at] =
		(struct lm_binder_call){ model->threads.items[utid].binder_call, ANNOUNCED };
	model->threads.items[utid].binder_call = at;
}

static void pop_call(struct lm_model *model, uint32_t utid)
{
	uint32_t at = model->threads.items[utid].binder_call;
	model->threads.items[utid].binder_call = model->binder_calls.items[at].outer;
	model->binder_calls.items[at].outer = model->spare_binder_call;
	model->spare_binder_call = at;
}

static void note_destination(struct lm_model *model, uint32_t track, enum lm_word slice_name,
			     uint32_t utid)
{
	const struct lm_threads *threads = &model->trace->threads;
	lm_slice_add_args(model, lm_slice_find_open(model, track, label(model, slice_name)),
			  LM_ARGS_BINDER_DESTINATION,
			  lm_pair((uint32_t)threads->tid[utid], threads->name[utid]));
}

static void on_send(struct lm_model *model, const struct lm_event *event, uint32_t utid)
{
	struct lm_binder_send send = {
		.id = event->kernel.binder.id,
		.node = event->kernel.binder.node,
		.to_pid = event->kernel.binder.to_pid,
		.from_tid = event->tid,
		.code = event->kernel.binder.code,
		.flags = event->kernel.binder.flags,
		.is_reply = event->kind == LM_EVENT_BINDER_REPLY,
	};
	uint32_t track = lm_track_of_thread(model, utid);
	bool is_one_way = send.flags & LM_BINDER_ONE_WAY;
	if (send.is_reply) {
		note_destination(model, track, LM_WORD_BINDER_REPLY,
				 lm_thread_by_tid(model, event->kernel.binder.to_tid));
		send.slice = lm_slice_end(model, track, event->ts, LM_ANY_SLICE);
	} else {
		send.slice = lm_slice_add(
			model, track, event->ts, is_one_way ? 0 : LM_OPEN,
			label(model, is_one_way ? LM_WORD_BINDER_SEND : LM_WORD_BINDER_CALL));
	}

	uint32_t at = (uint32_t)model->trace->arg_sets->binder_sends.count;
	if (!lm_model_kept(model, lm_vec_append(&model->trace->arg_sets->binder_sends, send)))
		return;
	lm_slice_add_args(model, send.slice, LM_ARGS_BINDER_SEND, at);
	lm_model_put(model, &model->binder_sends, (uint32_t)send.id, 0, at);

	struct lm_binder_call *call = current_call(model, utid);
	if (call && call->stage == ANNOUNCED && !send.is_reply) {
		call->stage = SENT;
		if (is_one_way)
			pop_call(model, utid);
	}
}

static void on_receive(struct lm_model *model, const struct lm_event *event, uint32_t utid)
{
	uint32_t at = lm_map_take(&model->binder_sends, (uint32_t)event->kernel.binder.id, 0);
	if (at == LM_NONE)
		return;
	struct lm_binder_send send = model->trace->arg_sets->binder_sends.items[at];
	uint32_t track = lm_track_of_thread(model, utid), slice;
	if (send.is_reply) {
		lm_slice_end(model, track, event->ts, LM_ANY_SLICE);
		if (current_call(model, utid))
			pop_call(model, utid);
		return;
	}
	if (send.flags & LM_BINDER_ONE_WAY) {
		slice = lm_slice_add(model, track, event->ts, 0,
				     label(model, LM_WORD_BINDER_RECEIVE));
		lm_slice_add_args(model, slice, LM_ARGS_BINDER_SEND, at);
	} else {
		if (send.slice != LM_NONE)
			note_destination(model, model->trace->slices.track_id[send.slice],
					 LM_WORD_BINDER_CALL, utid);
		slice = lm_slice_add(model, track, event->ts, LM_OPEN,
				     label(model, LM_WORD_BINDER_REPLY));
	}
	if (send.slice != LM_NONE && slice != LM_NONE)
		lm_flow_add(model, send.slice, slice);
}

static void on_return(struct lm_model *model, const struct lm_event *event, uint32_t utid)
{
	const struct lm_binder_call *call = current_call(model, utid);
	if (!call)
		return;
	uint32_t code = event->kernel.binder.code;
	if (lm_binder_is_failure(code)) {
		if (call->stage == SENT)
			lm_slice_end(model, lm_track_of_thread(model, utid), event->ts,
				     label(model, LM_WORD_BINDER_CALL));
		pop_call(model, utid);
	} else if (call->stage == ANNOUNCED &&
		   (code == LM_BR_TRANSACTION_COMPLETE || code == LM_BR_ONEWAY_SPAM_SUSPECT)) {
		pop_call(model, utid);
	}
}

/* Kernels before 4.14 had one lock for all of binder. */
static void on_lock(struct lm_model *model, const struct lm_event *event, uint32_t utid)
{
	uint32_t track = lm_track_of_thread(model, utid);
	uint8_t *lock = &model->threads.items[utid].binder_lock;
	if (event->kind == LM_EVENT_BINDER_LOCK) {
		*lock |= LOCK_WANTED;
		lm_slice_add(model, track, event->ts, LM_OPEN,
			     label(model, LM_WORD_BINDER_WAITING));
	} else if (event->kind == LM_EVENT_BINDER_LOCKED && (*lock & LOCK_WANTED)) {
		*lock = LOCK_HELD;
		lm_slice_end(model, track, event->ts, LM_ANY_SLICE);
		lm_slice_add(model, track, event->ts, LM_OPEN, label(model, LM_WORD_BINDER_HELD));
	} else if (event->kind == LM_EVENT_BINDER_UNLOCK && (*lock & LOCK_HELD)) {
		*lock &= ~LOCK_HELD;
		lm_slice_end(model, track, event->ts, label(model, LM_WORD_BINDER_HELD));
	}
}

static void on_buffer(struct lm_model *model, const struct lm_event *event, uint32_t utid)
{
	model->amended_slice = lm_slice_find_open(model, lm_track_of_thread(model, utid),
						  label(model, LM_WORD_BINDER_CALL));
	lm_slice_add_args(model, model->amended_slice, LM_ARGS_BINDER_SIZES,
			  lm_pair((uint32_t)event->kernel.binder_buffer.data_size,
				  (uint32_t)event->kernel.binder_buffer.offsets_size));
}

void lm_binder_on_event(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	switch (event->kind) {
	case LM_EVENT_BINDER_CALL:
	case LM_EVENT_BINDER_REPLY:
		on_send(model, event, emitter);
		break;
	case LM_EVENT_BINDER_RECEIVED:
		on_receive(model, event, emitter);
		break;
	case LM_EVENT_BINDER_BUFFER:
		on_buffer(model, event, emitter);
		break;
	case LM_EVENT_BINDER_COMMAND:
		if (event->kernel.binder.code == LM_BC_TRANSACTION ||
		    event->kernel.binder.code == LM_BC_TRANSACTION_SG)
			push_call(model, emitter);
		break;
	case LM_EVENT_BINDER_RETURN:
		on_return(model, event, emitter);
		break;
	default:
		on_lock(model, event, emitter);
	}
}
