#include "analysis/why/walk.h"

#include <stdlib.h>

#include "analysis/why/step.h"

const char *const lm_cause_kind_names[LM_CAUSE_KINDS] = {
	"running", "memory", "interrupt", "throttled", "wakeup", "cpu_contention",
	"stopped", "gpu",    "io",	  "sleep",     "kernel", "unknown",
};

const char *const lm_reason_names[LM_REASONS] = {
#define LM_REASON(id, name) name,
#include "analysis/why/reasons.def"
#undef LM_REASON
};

const char *const lm_link_names[LM_LINKS] = { "wakeup", "binder", "lock", "gc",	  "child",
					      "child",	"flow",	  "cpu",  "stop", "frame" };

/* A thread whose part of the stretch is being split. Each waits for the one above it. */
struct lm_waiter {
	uint32_t utid, way;
	int64_t ts, end;
	int16_t priority;	     /* the most urgent of those below */
	struct lm_attribution sleep; /* what its present wait comes to by itself */
};

bool lm_walk_init(struct lm_walk *walk, const struct lm_timelines *timelines)
{
	*walk = (struct lm_walk){ 0 };
	walk->is_waiting = calloc((size_t)timelines->trace->threads.table.count + 1, sizeof(bool));
	return walk->is_waiting && lm_path_clues_init(&walk->clues, timelines);
}

void lm_walk_deinit(struct lm_walk *walk)
{
	lm_path_clues_deinit(&walk->clues);
	lm_vec_deinit(&walk->pieces);
	lm_vec_deinit(&walk->ways);
	lm_vec_deinit(&walk->legs);
	lm_vec_deinit(&walk->waiters);
	lm_map_deinit(&walk->way_ids);
	free(walk->is_waiting);
	*walk = (struct lm_walk){ 0 };
}

/* The way that goes on from `before` by the step's wait. LM_NONE when out of memory. */
static uint32_t extend(struct lm_walk *walk, uint32_t before, const struct lm_step *step)
{
	uint64_t from = lm_pair(before, step->utid), to = lm_pair(step->link, step->other);
	uint32_t id = lm_map_get(&walk->way_ids, from, to);
	if (id == LM_NONE) {
		id = (uint32_t)walk->ways.count;
		struct lm_way way = { before, 1, id, step->utid, step->link, .dur = -1 };
		if (before != LM_NONE)
			way.length += walk->ways.items[before].length;
		if (way.length > LM_MOST_HOPS / 2)
			way.head = walk->ways.items[before].head;
		if (!lm_vec_append(&walk->ways, way) || !lm_map_put(&walk->way_ids, from, to, id))
			return LM_NONE;
	}
	struct lm_way *way = &walk->ways.items[id];
	if (step->end - step->ts > way->dur) {
		way->ts = step->ts;
		way->dur = step->end - step->ts;
		way->section = step->section;
		way->priority = step->priority;
	}
	return id;
}

static bool add_piece(struct lm_walk *walk, struct lm_path_piece piece)
{
	struct lm_path_piece *last = walk->pieces.count ? lm_vec_last(&walk->pieces) : NULL;
	if (!walk->pieces.count || last->end != piece.ts || last->utid != piece.utid ||
	    last->way != piece.way ||
	    memcmp(&last->verdict, &piece.verdict, sizeof(piece.verdict)) != 0)
		return lm_vec_append(&walk->pieces, piece);
	last->end = piece.end;
	return true;
}

static bool enter(struct lm_walk *walk, struct lm_waiter waiter)
{
	if (!lm_vec_append(&walk->waiters, waiter))
		return false;
	if (waiter.utid != LM_NONE)
		walk->is_waiting[waiter.utid] = true;
	return true;
}

static void leave(struct lm_walk *walk)
{
	uint32_t utid = walk->waiters.items[--walk->waiters.count].utid;
	if (utid != LM_NONE)
		walk->is_waiting[utid] = false;
}

static int16_t more_urgent(int16_t a, int16_t b)
{
	return (int16_t)(a == LM_NULL_I16 || b == LM_NULL_I16 ? LM_MAX(a, b) : LM_MIN(a, b));
}

/* Takes one step in the topmost waiter. */
static bool advance(struct lm_walk *walk, const struct lm_leg *leg)
{
	struct lm_waiter *waiter = lm_vec_last(&walk->waiters);
	bool is_awaited = walk->waiters.count > 1;
	struct lm_step step = { .utid = waiter->utid,
				.ts = waiter->ts,
				.end = waiter->end,
				.is_awaited = is_awaited,
				.may_idle = !is_awaited && !leg->awaits_work,
				.waiter_priority = waiter->priority };
	lm_step_take(&walk->clues, &step);
	waiter->ts = step.end;
	waiter->sleep = step.verdict;

	struct lm_path_piece piece = { step.ts, step.end, step.utid, waiter->way, step.verdict };
	if (step.is_relay) {
		do
			waiter--;
		while (waiter > walk->waiters.items &&
		       lm_is_kernel_thread(walk->clues.trace, waiter->utid));
		piece.utid = waiter->utid;
		piece.way = waiter->way;
		piece.verdict =
			lm_verdict_of_interrupt(&walk->clues, waiter->sleep, step.verdict.detail);
	}
	if (step.other == LM_NONE)
		return add_piece(walk, piece);
	if (!step.is_culprit && walk->is_waiting[step.other]) {
		if (step.link == LM_LINK_LOCK)
			piece.verdict = (struct lm_attribution){ LM_CAUSE_SLEEP, LM_REASON_DEADLOCK,
								 LM_NULL_I16 };
		return add_piece(walk, piece);
	}

	piece.utid = step.other;
	piece.way = extend(walk, waiter->way, &step);
	if (piece.way == LM_NONE)
		return false;
	return step.is_culprit
		       ? add_piece(walk, piece)
		       : enter(walk,
			       (struct lm_waiter){ piece.utid, piece.way, step.ts, step.end,
						   more_urgent(waiter->priority, step.priority) });
}

static bool walk_leg(struct lm_walk *walk, const struct lm_leg *leg, uint32_t first_utid)
{
	struct lm_waiter root = { leg->utid, LM_NONE, leg->ts, leg->end, LM_NULL_I16 };
	bool has_room = true;
	if (leg->is_handed_over) {
		const struct lm_step handover = { .utid = first_utid,
						  .ts = leg->ts,
						  .end = leg->end,
						  .other = leg->utid,
						  .link = LM_LINK_FRAME,
						  .section = LM_NONE,
						  .priority = LM_NULL_I16 };
		has_room = (root.way = extend(walk, LM_NONE, &handover)) != LM_NONE;
	}
	if (leg->is_settled)
		return has_room &&
		       add_piece(walk, (struct lm_path_piece){ leg->ts, leg->end, leg->utid,
							       root.way, leg->verdict });
	has_room = has_room && enter(walk, root);
	while (walk->waiters.count) {
		const struct lm_waiter *waiter = lm_vec_last(&walk->waiters);
		if (has_room && waiter->ts < waiter->end)
			has_room = advance(walk, leg);
		else
			leave(walk);
	}
	return has_room;
}

static bool is_same_leg(const struct lm_leg *a, const struct lm_leg *b)
{
	return a->utid == b->utid && a->ts == b->ts && a->end == b->end &&
	       a->awaits_work == b->awaits_work && a->is_handed_over == b->is_handed_over &&
	       a->is_settled == b->is_settled &&
	       !memcmp(&a->verdict, &b->verdict, sizeof(a->verdict));
}

bool lm_walk_legs(struct lm_walk *walk, const struct lm_leg *legs, size_t count)
{
	bool is_done = count && count == walk->legs.count;
	for (size_t i = 0; is_done && i < count; i++)
		is_done = is_same_leg(&legs[i], &walk->legs.items[i]);
	if (is_done)
		return !walk->clues.habits->failed;
	lm_map_deinit(&walk->way_ids);
	walk->pieces.count = walk->ways.count = walk->legs.count = 0;
	for (size_t i = 0; i < count; i++)
		if ((legs[i].ts < legs[i].end && !walk_leg(walk, &legs[i], legs[0].utid)) ||
		    !lm_vec_append(&walk->legs, legs[i]))
			return false;
	return !walk->clues.habits->failed;
}
