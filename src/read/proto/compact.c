/* compact.c - switches and wakings stored as one list per field. */
#include "read/kernel_labels.h"
#include "read/proto/bundles.h"
#include "read/proto/kernel_messages.h"

#define MOST_PREFETCHED 8192

void lm_compact_open(struct lm_span message, struct lm_compact *ret)
{
	for (uint32_t number = 0; number < LM_COUNT(ret->lists); number++)
		ret->lists[number] = (struct lm_pb_list){ .number = number };
	struct lm_pb pb = lm_pb_open(message);
	struct lm_pb_field field;
	for (const char *begin = pb.at; lm_pb_next(&pb, &field); begin = pb.at) {
		if (field.number >= LM_COUNT(ret->lists))
			continue;
		struct lm_pb *stretch = &ret->lists[field.number].message;
		*stretch = (struct lm_pb){ stretch->at ? stretch->at : begin, pb.at };
	}
}

struct comms {
	LM_VEC(lm_str) names;
};

LM_ALWAYS_INLINE bool next_comm(struct lm_pb_list *list, const struct comms *comms, lm_str *ret)
{
	uint64_t position;
	if (!lm_compact_next(list, &position) || position >= comms->names.count)
		return false;
	*ret = comms->names.items[position];
	return true;
}

/* The next time in a list of deltas. */
LM_ALWAYS_INLINE bool next_time(struct lm_pb_list *list, uint64_t *ts)
{
	uint64_t delta;
	return lm_compact_next(list, &delta) && (*ts += delta) <= LM_LATEST_TIME;
}

static struct lm_event *emit(struct lm_proto_pass *pass, uint64_t ts, uint16_t cpu, lm_str name)
{
	struct lm_event *event = lm_emit(pass->emitter);
	event->ts = (int64_t)ts;
	event->name = name;
	event->cpu = cpu;
	event->flags = LM_EVENT_COMPACT;
	return event;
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

static bool emit_switches(struct lm_proto_pass *pass, struct lm_pb_list *lists,
			  const struct comms *comms, uint16_t cpu)
{
	lm_str name = lm_label(&pass->kernel, "sched_switch"), comm;
	for (uint64_t ts = 0, state, tid, prio; next_time(&lists[LM_SWITCH_TIME], &ts);) {
		if (!lm_compact_next(&lists[LM_SWITCH_PREV_STATE], &state) ||
		    !lm_compact_next(&lists[LM_SWITCH_NEXT_PID], &tid) ||
		    !lm_compact_next(&lists[LM_SWITCH_NEXT_PRIO], &prio) ||
		    !next_comm(&lists[LM_SWITCH_NEXT_COMM], comms, &comm))
			return false;
		struct lm_event *event = emit(pass, ts, cpu, name);
		event->kind = LM_EVENT_SWITCH;
		event->kernel.state_bits = (uint16_t)state;
		event->kernel.sched_switch.prev_state = state_name(pass, (uint16_t)state);
		event->kernel.sched_switch.next_tid = (int32_t)tid;
		event->kernel.sched_switch.next_comm = comm;
		event->kernel.sched_switch.next_prio = (int16_t)prio;
	}
	return true;
}

static bool emit_wakings(struct lm_proto_pass *pass, struct lm_pb_list *lists,
			 const struct comms *comms, uint16_t cpu)
{
	lm_str name = lm_label(&pass->kernel, "sched_waking"), comm;
	bool has_flags = true;
	for (uint64_t ts = 0, tid, target, prio, flags; next_time(&lists[LM_WAKING_TIME], &ts);) {
		if (!lm_compact_next(&lists[LM_WAKING_PID], &tid) ||
		    !lm_compact_next(&lists[LM_WAKING_TARGET_CPU], &target) ||
		    !lm_compact_next(&lists[LM_WAKING_PRIO], &prio) ||
		    !next_comm(&lists[LM_WAKING_COMM], comms, &comm))
			return false;
		has_flags = has_flags && lm_compact_next(&lists[LM_WAKING_FLAGS], &flags);
		struct lm_event *event = emit(pass, ts, cpu, name);
		event->kind = LM_EVENT_WAKING;
		event->flags |= has_flags ? LM_EVENT_HAS_FLAGS : 0;
		event->kernel.common_flags = has_flags ? (uint8_t)flags : 0;
		event->kernel.task.tid = (int32_t)tid;
		event->kernel.task.comm = comm;
		event->kernel.task.prio = (int16_t)prio;
		event->kernel.task.target_cpu = (int16_t)target;
	}
	return true;
}

void lm_compact_emit(struct lm_proto_pass *pass, const struct lm_kernel_queue *queue,
		     struct lm_span message)
{
	/* The lists are read side by side, which the processor's own prefetching does not follow.
	 */
	for (size_t at = 0; at < LM_MIN(message.size, MOST_PREFETCHED); at += 64)
		__builtin_prefetch(message.at + at);
	struct lm_compact compact;
	lm_compact_open(message, &compact);
	struct comms comms = { 0 };
	struct lm_pb_field field;
	for (struct lm_pb pb = compact.lists[LM_COMPACT_COMM].message; lm_pb_next(&pb, &field);)
		if (field.number == LM_COMPACT_COMM &&
		    !lm_vec_append(&comms.names, lm_kernel_intern(&pass->kernel, field.bytes)))
			pass->emitter->failed = true;
	if (!(queue->kind == LM_QUEUE_SWITCHES ? emit_switches : emit_wakings)(pass, compact.lists,
									       &comms, queue->cpu))
		lm_proto_count(pass->reader, LM_STAT_COMPACT_SCHED_ERRORS);
	lm_vec_deinit(&comms.names);
}
