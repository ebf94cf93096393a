#include "export/perfetto/tie_order.h"

#define FORGET_AFTER 4096

/* Two events depend on each other if they share a subject. */
enum subject_kind {
	THREAD_STATE,
	THREAD_STACK,
	TRANSACTION,
	NAMED_TRACK,
	MEMORY,
};

void lm_ties_deinit(struct lm_ties *ties)
{
	lm_vec_deinit(&ties->latest);
	lm_map_deinit(&ties->subjects);
}

static void add(struct lm_tie_subjects *subjects, enum subject_kind kind, uint64_t id)
{
	/* The idle task has no states, and all CPUs share it. */
	if (kind == THREAD_STATE && !id)
		return;
	subjects->items[subjects->count].kind = kind;
	subjects->items[subjects->count++].id = id;
}

static void add_marker(struct lm_tie_subjects *subjects, const struct lm_event *event)
{
	const struct lm_marker_event *marker = &event->kernel.marker;
	if (strchr("BEI", marker->phase))
		add(subjects, THREAD_STACK, (uint32_t)event->tid);
	else
		add(subjects, NAMED_TRACK,
		    lm_pair((uint32_t)marker->pid, marker->track ? marker->track : marker->name));
}

static struct lm_tie_subjects subjects_of(const struct lm_event *event)
{
	const struct lm_kernel_event *kernel = &event->kernel;
	struct lm_tie_subjects subjects = { 0 };
	switch (event->kind) {
	case LM_EVENT_SWITCH:
		add(&subjects, THREAD_STATE, (uint32_t)kernel->sched_switch.prev_tid);
		add(&subjects, THREAD_STATE, (uint32_t)kernel->sched_switch.next_tid);
		subjects.is_bound_to_queue = true;
		break;
	case LM_EVENT_TASK_NEW:
	case LM_EVENT_TASK_FREE:
		add(&subjects, THREAD_STACK, (uint32_t)kernel->task.tid);
		add(&subjects, THREAD_STATE, (uint32_t)kernel->task.tid);
		break;
	case LM_EVENT_WAKING:
		add(&subjects, THREAD_STATE, (uint32_t)kernel->task.tid);
		break;
	case LM_EVENT_BLOCKED_REASON:
		add(&subjects, THREAD_STATE, (uint32_t)kernel->blocked.tid);
		break;
	case LM_EVENT_MARKER:
		add_marker(&subjects, event);
		break;
	case LM_EVENT_SECTION_BEGIN:
	case LM_EVENT_SECTION_END:
		if (!kernel->section.track)
			add(&subjects, THREAD_STACK, (uint32_t)event->tid);
		break;
	case LM_EVENT_SECTION_INSTANT:
		add(&subjects, THREAD_STACK, (uint32_t)kernel->section.tid);
		break;
	case LM_EVENT_GAUGE:
		add(&subjects, NAMED_TRACK,
		    lm_pair((uint32_t)kernel->gauge.subject, kernel->gauge.name));
		break;
	case LM_EVENT_RSS:
		add(&subjects, MEMORY, kernel->rss.mm_id);
		break;
	case LM_EVENT_BINDER_CALL:
	case LM_EVENT_BINDER_REPLY:
	case LM_EVENT_BINDER_RECEIVED:
		add(&subjects, TRANSACTION, (uint32_t)kernel->binder.id);
		add(&subjects, THREAD_STACK, (uint32_t)event->tid);
		break;
	default:
		if (lm_event_is_binder(event))
			add(&subjects, THREAD_STACK, (uint32_t)event->tid);
	}
	return subjects;
}

/* The latest of some placements, and whether it is tied with one in another queue. */
struct frontier {
	struct lm_placement last;
	bool is_split;
};

static void advance(struct frontier *frontier, struct lm_placement earlier)
{
	if (earlier.ts > frontier->last.ts)
		*frontier = (struct frontier){ earlier };
	else if (earlier.ts == frontier->last.ts && earlier.queue != frontier->last.queue)
		frontier->is_split = true;
}

static struct lm_placement follow(struct frontier frontier, struct lm_placement own, bool can_move)
{
	struct lm_placement last = frontier.last;
	if (last.ts < own.ts)
		return own;
	can_move &= last.queue != LM_TRACK_QUEUE;
	if (!frontier.is_split && (last.queue == own.queue || can_move))
		return last;
	return (struct lm_placement){ last.ts + 1, own.queue };
}

static void note(struct lm_ties *ties, const struct lm_tie_subjects *subjects,
		 struct lm_placement placed)
{
	for (size_t i = 0; i < subjects->count; i++) {
		uint64_t subject = subjects->items[i].id, kind = subjects->items[i].kind;
		uint32_t at = lm_map_get(&ties->subjects, kind, subject);
		if (at != LM_NONE)
			ties->latest.items[at] = placed;
		else
			ties->failed |= !lm_vec_append(&ties->latest, placed) ||
					!lm_map_put(&ties->subjects, kind, subject,
						    (uint32_t)ties->latest.count - 1);
	}
}

/* Most events are later than all before, so one's subjects are noted only if the next is not. */
static struct lm_placement place(struct lm_ties *ties, const struct lm_tie_subjects *subjects,
				 struct lm_placement own)
{
	struct frontier frontier = { .last.ts = -1 };
	if (own.ts <= ties->end) {
		note(ties, &ties->last_subjects, ties->last);
		for (size_t i = 0; i < subjects->count; i++) {
			uint32_t at = lm_map_get(&ties->subjects, subjects->items[i].kind,
						 subjects->items[i].id);
			if (at != LM_NONE)
				advance(&frontier, ties->latest.items[at]);
		}
	} else if (ties->latest.count > FORGET_AFTER) {
		ties->latest.count = 0;
		lm_map_deinit(&ties->subjects);
	}
	struct lm_placement placed = follow(frontier, own, !subjects->is_bound_to_queue);
	placed.ts = LM_MAX(placed.ts, ties->queue_ends[placed.queue]);
	ties->queue_ends[placed.queue] = placed.ts;
	ties->end = LM_MAX(ties->end, placed.ts);
	ties->last_subjects = *subjects;
	return ties->last = placed;
}

struct lm_placement lm_ties_place_kernel_event(struct lm_ties *ties, const struct lm_event *event)
{
	struct lm_tie_subjects subjects = subjects_of(event);
	uint16_t cpu = event->cpu < LM_MOST_CPUS ? event->cpu : 0;
	return place(ties, &subjects, (struct lm_placement){ event->ts, cpu });
}

int64_t lm_ties_place_thread_slice(struct lm_ties *ties, int32_t tid, int64_t ts)
{
	struct lm_tie_subjects subjects = { .is_bound_to_queue = true };
	add(&subjects, THREAD_STACK, (uint32_t)tid);
	/* Tracks do not depend on each other, so one thread's delay must not reach the others. */
	ties->queue_ends[LM_TRACK_QUEUE] = 0;
	return place(ties, &subjects, (struct lm_placement){ ts, LM_TRACK_QUEUE }).ts;
}
