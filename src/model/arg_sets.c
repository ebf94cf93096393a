#include "model/arg_sets.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "read/notes.h"

void lm_arg_sets_destroy(struct lm_arg_sets *sets)
{
	if (!sets)
		return;
	lm_vec_deinit(&sets->first_pieces);
	lm_vec_deinit(&sets->later_pieces);
	lm_vec_deinit(&sets->binder_sends);
	lm_vec_deinit(&sets->compact_events);
	free(sets);
}

bool lm_arg_sets_add(struct lm_arg_sets *sets, uint32_t *set, enum lm_args_kind kind,
		     uint64_t value)
{
	struct lm_args_piece piece = { value, LM_NONE, (uint8_t)kind };
	if (*set == LM_NONE) {
		if (!lm_vec_append(&sets->first_pieces, piece))
			return false;
		*set = (uint32_t)sets->first_pieces.count - 1;
		return true;
	}
	struct lm_args_piece *last = &sets->first_pieces.items[*set];
	if (!lm_vec_reserve(&sets->later_pieces, sets->later_pieces.count + 1))
		return false;
	/* Binder can tell a slice the same thing again and again; the chain stays short. */
	for (;; last = &sets->later_pieces.items[last->next]) {
		if (last->kind == kind && kind != LM_ARGS_SOURCE) {
			last->value = value;
			return true;
		}
		if (last->next == LM_NONE)
			break;
	}
	last->next = (uint32_t)sets->later_pieces.count;
	sets->later_pieces.items[sets->later_pieces.count++] = piece;
	return true;
}

struct writer {
	const struct lm_strings *strings;
	struct lm_arg_list *out;
};

static void put_number(struct writer *writer, const char *key, enum lm_arg_type type, int64_t value)
{
	lm_arg_put_integer(writer->out, lm_span_of(key), type, value);
}

static void put_text(struct writer *writer, const char *key, const char *text)
{
	if (text)
		lm_arg_put_text(writer->out, lm_span_of(key), LM_ARG_STRING, lm_span_of(text));
}

static void put_name(struct writer *writer, const char *key, lm_str name)
{
	put_text(writer, key, lm_str_text(writer->strings, name));
}

/* The wording of flags and code is what Perfetto queries match on. */
static void put_binder_send(struct writer *writer, const struct lm_binder_send *send)
{
	put_number(writer, "transaction id", LM_ARG_INT, send->id);
	put_number(writer, "destination node", LM_ARG_INT, send->node);
	put_number(writer, "destination process", LM_ARG_INT, send->to_pid);
	put_number(writer, "reply transaction?", LM_ARG_BOOL, send->is_reply);
	char text[256];
	snprintf(text, sizeof(text), "0x%02" PRIx32 " %s%s%s%s%s", send->flags,
		 send->flags & 0x01 ? "this is a one-way call: async, no return; " : "",
		 send->flags & 0x04 ? "contents are the components root object; " : "",
		 send->flags & 0x08 ? "contents are a 32-bit status code; " : "",
		 send->flags & 0x10 ? "allow replies with file descriptors; " : "",
		 send->flags ? "" : "No Flags Set");
	put_text(writer, "flags", text);
	snprintf(text, sizeof(text), "0x%02" PRIx32 " Java Layer Dependent", send->code);
	put_text(writer, "code", text);
	put_number(writer, "calling tid", LM_ARG_UINT, send->from_tid);
}

static void put_frame(struct writer *writer, const struct lm_frames *frames, uint32_t row)
{
	if (frames->surface_frame_token[row] != LM_NULL_I64)
		put_number(writer, "Surface frame token", LM_ARG_INT,
			   frames->surface_frame_token[row]);
	put_number(writer, "Display frame token", LM_ARG_INT, frames->display_frame_token[row]);
	put_name(writer, "Layer name", frames->layer_name[row]);
	if (!frames->present_type[row])
		return;
	put_name(writer, "Present type", frames->present_type[row]);
	put_number(writer, "On time finish", LM_ARG_INT, frames->on_time_finish[row]);
	put_number(writer, "GPU composition", LM_ARG_INT, frames->gpu_composition[row]);
	put_name(writer, "Jank type", frames->jank_type[row]);
	put_name(writer, "Jank severity type", frames->jank_severity_type[row]);
	put_name(writer, "Prediction type", frames->prediction_type[row]);
	put_name(writer, "Jank tag", frames->jank_tag[row]);
}

static void put_compact(struct writer *writer, const struct lm_compact_event *event)
{
	const struct lm_kernel_event *payload = &event->payload;
	if (!event->is_switch) {
		put_name(writer, "comm", payload->task.comm);
		put_number(writer, "pid", LM_ARG_INT, payload->task.tid);
		put_number(writer, "prio", LM_ARG_INT, payload->task.prio);
		put_number(writer, "target_cpu", LM_ARG_INT, payload->task.target_cpu);
		return;
	}
	put_name(writer, "prev_comm", payload->sched_switch.prev_comm);
	put_number(writer, "prev_pid", LM_ARG_INT, payload->sched_switch.prev_tid);
	put_number(writer, "prev_prio", LM_ARG_INT, payload->sched_switch.prev_prio);
	put_number(writer, "prev_state", LM_ARG_INT, payload->state_bits);
	put_name(writer, "next_comm", payload->sched_switch.next_comm);
	put_number(writer, "next_pid", LM_ARG_INT, payload->sched_switch.next_tid);
	put_number(writer, "next_prio", LM_ARG_INT, payload->sched_switch.next_prio);
}

void lm_args_put(struct lm_trace *trace, const struct lm_args_piece *piece,
		 const struct lm_compact_event *compact, struct lm_arg_list *out)
{
	struct writer writer = { trace->strings, out };
	uint32_t high = (uint32_t)(piece->value >> 32), low = (uint32_t)piece->value;
	switch ((enum lm_args_kind)piece->kind) {
	case LM_ARGS_SOURCE:
		lm_source_args(trace->source, piece->value, out);
		break;
	case LM_ARGS_COOKIE:
		put_number(&writer, "cookie", LM_ARG_INT, (int64_t)piece->value);
		break;
	case LM_ARGS_UTID:
		put_number(&writer, "utid", LM_ARG_UINT, low);
		break;
	case LM_ARGS_END_UTID:
		put_number(&writer, "end_utid", LM_ARG_UINT, low);
		break;
	case LM_ARGS_BINDER_SEND:
		put_binder_send(&writer, &trace->arg_sets->binder_sends.items[low]);
		break;
	case LM_ARGS_BINDER_DESTINATION:
		put_number(&writer, "destination thread", LM_ARG_INT, (int32_t)high);
		put_name(&writer, "destination name", low);
		break;
	case LM_ARGS_BINDER_SIZES:
		put_number(&writer, "data size", LM_ARG_UINT, high);
		put_number(&writer, "offsets size", LM_ARG_UINT, low);
		break;
	case LM_ARGS_FRAME:
		put_frame(&writer, high ? &trace->actual_frames : &trace->expected_frames, low);
		break;
	case LM_ARGS_NOTES:
		lm_notes_put(trace->strings, low, out);
		break;
	case LM_ARGS_COMPACT:
		put_compact(&writer, &compact[low]);
		break;
	}
}

/* Beside its kind, what decides a piece's keys is which of its names are missing. */
struct lm_layout lm_args_layout(const struct lm_trace *trace, const struct lm_args_piece *piece,
				const struct lm_compact_event *compact)
{
	struct lm_layout layout = { UINT32_MAX - piece->kind };
	uint32_t low = (uint32_t)piece->value;
	switch ((enum lm_args_kind)piece->kind) {
	case LM_ARGS_SOURCE:
		return lm_source_layout(trace->source, piece->value);
	case LM_ARGS_BINDER_DESTINATION:
		layout.fields = !low;
		return layout;
	case LM_ARGS_COMPACT:
		compact += low;
		layout.fields = !compact->is_switch
					? !compact->payload.task.comm
					: 2u + !compact->payload.sched_switch.prev_comm +
						  2u * !compact->payload.sched_switch.next_comm;
		return layout;
	case LM_ARGS_COOKIE:
	case LM_ARGS_UTID:
	case LM_ARGS_END_UTID:
	case LM_ARGS_BINDER_SEND:
	case LM_ARGS_BINDER_SIZES:
		return layout;
	default:
		return (struct lm_layout){ 0 };
	}
}

uint32_t lm_trace_arg_set_count(const struct lm_trace *trace)
{
	return (uint32_t)trace->arg_sets->first_pieces.count;
}

bool lm_trace_unchecked_args(struct lm_trace *trace, uint32_t arg_set_id, struct lm_arg_list *out)
{
	const struct lm_arg_sets *sets = trace->arg_sets;
	lm_arg_list_clear(out);
	bool reads_input = false;
	pthread_mutex_lock(&trace->decoding);
	const struct lm_args_piece *piece = arg_set_id < sets->first_pieces.count
						    ? &sets->first_pieces.items[arg_set_id]
						    : NULL;
	for (; piece; piece = lm_args_next(sets, piece)) {
		lm_args_put(trace, piece, sets->compact_events.items, out);
		reads_input |= piece->kind == LM_ARGS_SOURCE;
	}
	pthread_mutex_unlock(&trace->decoding);
	return reads_input;
}

int lm_trace_args(struct lm_trace *trace, uint32_t arg_set_id, struct lm_error *err,
		  struct lm_arg_list *out)
{
	bool has_read = lm_trace_unchecked_args(trace, arg_set_id, out);
	if (out->failed)
		return lm_fail_memory(err);
	return has_read ? lm_source_check(trace->source, err) : 0;
}

bool lm_trace_pick(const struct lm_trace *trace, uint32_t arg_set_id, struct lm_picker *picker)
{
	if (arg_set_id >= trace->arg_sets->first_pieces.count)
		return false;
	const struct lm_args_piece *piece = &trace->arg_sets->first_pieces.items[arg_set_id];
	return piece->kind == LM_ARGS_SOURCE && piece->value && piece->next == LM_NONE &&
	       lm_source_pick(trace->source, piece->value, picker);
}
