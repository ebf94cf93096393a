/* compact.c - switches and wakings stored as one list per field. */
#include "read/kernel_labels.h"
#include "read/proto/kernel_messages.h"

#define MOST_PREFETCHED 8192

/* The lists of a kind of event, in the order of these columns. Only the last may be missing. */
enum {
	TIME,
	COMM,
	TID,
	PRIO,
	STATE_OR_CPU,
	FLAGS,
	COLUMNS
};
static const uint8_t fields[LM_QUEUE_KINDS][COLUMNS] = {
	[LM_QUEUE_SWITCHES] = { LM_SWITCH_TIME, LM_SWITCH_NEXT_COMM, LM_SWITCH_NEXT_PID,
				LM_SWITCH_NEXT_PRIO, LM_SWITCH_PREV_STATE },
	[LM_QUEUE_WAKINGS] = { LM_WAKING_TIME, LM_WAKING_COMM, LM_WAKING_PID, LM_WAKING_PRIO,
			       LM_WAKING_TARGET_CPU, LM_WAKING_FLAGS },
};

void lm_compact_open(struct lm_span message, struct lm_compact *ret)
{
	*ret = (struct lm_compact){ 0 };
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	for (const char *begin = pb.at; lm_pb_next(&pb, &field); begin = pb.at) {
		if (field.number >= LM_COUNT(ret->fields))
			continue;
		struct lm_pb *stretch = &ret->fields[field.number];
		*stretch = (struct lm_pb){ stretch->at ? stretch->at : begin, pb.at };
	}
}

static void open_with_comms(struct lm_proto_pass *pass, struct lm_span message,
			    struct lm_open_compact *open)
{
	/* The lists are read side by side, which the processor's own prefetching does not follow.
	 */
	for (size_t at = 0; at < LM_MIN(message.size, MOST_PREFETCHED); at += 64)
		__builtin_prefetch(message.at + at);
	open->at = message.at;
	open->comms.count = 0;
	lm_compact_open(message, &open->compact);
	struct lm_pb_field field;
	for (struct lm_pb pb = open->compact.fields[LM_COMPACT_COMM]; lm_pb_next(&pb, &field);)
		if (field.number == LM_COMPACT_COMM &&
		    !lm_vec_append(&open->comms, lm_kernel_intern(&pass->kernel, field.bytes)))
			pass->emitter->failed = true;
}

static inline lm_str state_name(struct lm_proto_pass *pass, uint16_t bits)
{
	struct lm_known_state *known = &pass->states[bits % LM_COUNT(pass->states)];
	if (LM_UNLIKELY(known->bits != bits || !known->name))
		*known = (struct lm_known_state){
			bits, lm_kernel_task_state(&pass->kernel, bits, (struct lm_span){ 0 })
		};
	return known->name;
}

/* False if the lists do not fit each other. */
static bool emit_events(struct lm_proto_pass *pass, const struct lm_kernel_queue *queue,
			const struct lm_open_compact *open)
{
	struct lm_pb_list lists[COLUMNS];
	for (size_t column = 0; column < COLUMNS; column++)
		lists[column] = lm_compact_list(&open->compact, fields[queue->kind][column]);
	bool are_switches = queue->kind == LM_QUEUE_SWITCHES;
	lm_str name = lm_label(&pass->kernel, are_switches ? "sched_switch" : "sched_waking");
	uint64_t ts = 0, values[COLUMNS][LM_COMPACT_STEP];
	for (size_t count = LM_COMPACT_STEP; count == LM_COMPACT_STEP;) {
		size_t whole = count = lm_pb_list_take(&lists[TIME], values[TIME], count);
		for (size_t column = COMM; column < FLAGS; column++)
			whole = lm_pb_list_take(&lists[column], values[column], whole);
		size_t with_flags = lm_pb_list_take(&lists[FLAGS], values[FLAGS], whole);

		for (size_t i = 0; i < count; i++) {
			if ((ts += values[TIME][i]) > LM_LATEST_TIME)
				return true;
			if (i == whole || values[COMM][i] >= open->comms.count)
				return false;
			struct lm_event *event = lm_emit(pass->emitter);
			struct lm_kernel_event *kernel = &event->kernel;
			event->ts = (int64_t)ts;
			event->name = name;
			event->cpu = queue->cpu;
			event->flags = LM_EVENT_COMPACT | (i < with_flags ? LM_EVENT_HAS_FLAGS : 0);
			if (are_switches) {
				event->kind = LM_EVENT_SWITCH;
				kernel->state_bits = (uint16_t)values[STATE_OR_CPU][i];
				kernel->sched_switch.prev_state =
					state_name(pass, kernel->state_bits);
				kernel->sched_switch.next_tid = (int32_t)values[TID][i];
				kernel->sched_switch.next_comm = open->comms.items[values[COMM][i]];
				kernel->sched_switch.next_prio = (int16_t)values[PRIO][i];
			} else {
				event->kind = LM_EVENT_WAKING;
				kernel->common_flags =
					i < with_flags ? (uint8_t)values[FLAGS][i] : 0;
				kernel->task.tid = (int32_t)values[TID][i];
				kernel->task.comm = open->comms.items[values[COMM][i]];
				kernel->task.prio = (int16_t)values[PRIO][i];
				kernel->task.target_cpu = (int16_t)values[STATE_OR_CPU][i];
			}
		}
	}
	return true;
}

void lm_compact_emit(struct lm_proto_pass *pass, const struct lm_kernel_queue *queue,
		     struct lm_span message, struct lm_open_compact *open)
{
	if (open->at != message.at)
		open_with_comms(pass, message, open);
	if (!emit_events(pass, queue, open))
		lm_proto_count(pass->reader, LM_STAT_COMPACT_SCHED_ERRORS);
}
