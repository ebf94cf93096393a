/* blocks.c - pairing the events of each identity.
 *
 * The events of one kind come in the order of their sequences, or nearly so. Each generation's
 * lists are therefore cheap to sort, and one merge of them meets every identity in turn.
 */
#include <stdlib.h>

#include "base/sort.h"
#include "realtime/ledger.h"

/* Recoveries and ownership events join the merge only to bring their violations. */
#define OTHERS LM_AUDIO_BLOCK_EVENTS
#define LISTS (OTHERS + 1)

/* Sequences, and positions among the events. */
struct list {
	struct lm_keyed *at, *end;
};

/* What the events of one identity add up to. */
struct block_tally {
	uint32_t rows[LISTS];
	const struct lm_rt_event *first[LISTS];
	uint32_t violations;
	bool is_accepted, is_gpu_delivered;
};

static bool has_key(const struct lm_rt_generation *generation)
{
	return generation->upid != LM_NONE && generation->engine_id != LM_NULL_I64 &&
	       generation->generation != LM_NULL_I64;
}

static void tally_event(const struct lm_rt_events *events, const struct lm_rt_event *event,
			struct block_tally *tally)
{
	tally->violations |= event->violations;
	if (event->kind == LM_AUDIO_EVENT_TERMINAL)
		tally->is_accepted |= events->terminals.items[event->detail].is_accepted_success;
	else if (event->kind == LM_AUDIO_EVENT_DELIVERY)
		tally->is_gpu_delivered |=
			events->deliveries.items[event->detail].output == LAGMAP_RT_GPU_DELIVERED;
}

/* Takes the events of the lowest sequence that is left. False if none is. */
static bool take_identity(const struct lm_rt_events *events, struct list *lists,
			  struct block_tally *tally, int64_t *ret)
{
	const struct lm_keyed *lowest = NULL;
	for (const struct list *list = lists; list < lists + LISTS; list++)
		if (list->at < list->end && (!lowest || list->at->key < lowest->key))
			lowest = list->at;
	if (!lowest)
		return false;
	*ret = lowest->key;
	*tally = (struct block_tally){ 0 };
	for (size_t i = 0; i < LISTS; i++) {
		for (; lists[i].at < lists[i].end && lists[i].at->key == *ret; lists[i].at++) {
			const struct lm_rt_event *event = &events->all.items[lists[i].at->value];
			if (!tally->rows[i]++)
				tally->first[i] = event;
			tally_event(events, event, tally);
		}
	}
	return true;
}

static uint32_t check_pair(const struct block_tally *tally, enum lm_audio_event opening,
			   enum lm_audio_event closing, enum lm_rt_violation_kind unclosed,
			   enum lm_rt_violation_kind unopened)
{
	if (!tally->rows[opening] == !tally->rows[closing])
		return 0;
	return LM_RT_BIT(tally->rows[opening] ? unclosed : unopened);
}

static bool add_violations(struct lm_rt_generation *generation, int64_t sequence,
			   const struct block_tally *tally)
{
	uint32_t found = tally->violations |
			 check_pair(tally, LM_AUDIO_EVENT_ADMISSION, LM_AUDIO_EVENT_TERMINAL,
				    LM_RT_MISSING_GPU_TERMINAL, LM_RT_ORPHAN_TERMINAL) |
			 check_pair(tally, LM_AUDIO_EVENT_ELIGIBLE, LM_AUDIO_EVENT_DELIVERY,
				    LM_RT_MISSING_DELIVERY, LM_RT_DELIVERY_WITHOUT_ELIGIBILITY);
	if (tally->is_gpu_delivered && !tally->is_accepted)
		found |= LM_RT_BIT(LM_RT_GPU_DELIVERY_WITHOUT_ACCEPTANCE);
	for (unsigned kind = 0; kind < LM_AUDIO_BLOCK_EVENTS; kind++)
		if (tally->rows[kind] > 1)
			found |= LM_RT_BIT(LM_RT_DUPLICATE_ADMISSIONS + kind);
	generation->violation_kinds |= found;

	for (; found; found &= found - 1) {
		unsigned kind = (unsigned)__builtin_ctz(found);
		struct lm_rt_violation violation = { sequence, kind };
		if (lm_rt_violations[kind].evidence == LM_RT_BY_REPEAT)
			violation.rows = tally->rows[kind - LM_RT_DUPLICATE_ADMISSIONS];
		if (!lm_vec_append(&generation->violations, violation))
			return false;
	}
	return true;
}

static bool add_block(const struct lm_rt_events *events, struct lm_rt_generation *generation,
		      int64_t sequence, const struct block_tally *tally)
{
	const struct lm_rt_event *terminal = tally->first[LM_AUDIO_EVENT_TERMINAL];
	const struct lm_rt_event *delivery = tally->first[LM_AUDIO_EVENT_DELIVERY];
	const struct lm_rt_event *timed = delivery ? delivery : terminal;
	struct lm_rt_block block = {
		.sequence = sequence,
		.ts = timed ? events->trace->slices.ts[timed->slice] : LM_NULL_I64,
		.terminal = terminal ? &events->terminals.items[terminal->detail] : NULL,
		.delivery = delivery ? &events->deliveries.items[delivery->detail] : NULL,
		.is_admitted = tally->rows[LM_AUDIO_EVENT_ADMISSION],
		.is_eligible = tally->rows[LM_AUDIO_EVENT_ELIGIBLE],
	};
	bool is_seen = timed || block.is_admitted || block.is_eligible;
	return !is_seen || lm_vec_append(&generation->blocks, block);
}

static bool join(const struct lm_rt_events *events, struct lm_rt_generation *generation,
		 struct list *lists)
{
	bool ok = true;
	for (const struct list *list = lists; ok && list < lists + LISTS; list++)
		ok = lm_sort_keyed(list->at, (size_t)(list->end - list->at));
	struct block_tally tally;
	for (int64_t sequence; ok && take_identity(events, lists, &tally, &sequence);)
		ok = add_block(events, generation, sequence, &tally) &&
		     add_violations(generation, sequence, &tally);
	return ok;
}

/* Gives each list an empty range with room for the events that it may get. */
static void lay_out(const struct lm_rt_ledger *ledger, struct lm_keyed *room, struct list *list)
{
	for (size_t i = 0; i < ledger->generations.count; i++) {
		const struct lm_rt_generation *generation = &ledger->generations.items[i];
		for (size_t kind = 0; kind < LM_COUNT(generation->counts); kind++) {
			if (kind < LISTS)
				*list++ = (struct list){ room, room };
			room += generation->counts[kind];
		}
	}
}

/* An event that does not say which block it means can neither accuse nor clear one. */
static void fill_lists(const struct lm_rt_ledger *ledger, const uint32_t *owners,
		       struct list *lists)
{
	for (size_t i = 0; i < ledger->events.all.count; i++) {
		const struct lm_rt_event *event = &ledger->events.all.items[i];
		bool is_of_block = event->kind < LM_AUDIO_BLOCK_EVENTS;
		if (is_of_block ? event->sequence == LM_NULL_I64 : !event->violations)
			continue;
		struct list *list = &lists[(size_t)owners[i] * LISTS + LM_MIN(event->kind, OTHERS)];
		*list->end++ = (struct lm_keyed){
			event->kind == LM_AUDIO_EVENT_OWNERSHIP ? LM_NULL_I64 : event->sequence, i
		};
	}
}

bool lm_rt_join_blocks(struct lm_rt_ledger *ledger, const uint32_t *owners)
{
	size_t size = ledger->events.all.count * sizeof(struct lm_keyed);
	struct lm_keyed *room = lm_block_grow(NULL, 0, size);
	struct list *lists = calloc(ledger->generations.count, LISTS * sizeof(*lists));
	bool ok = room && lists;
	if (ok) {
		lay_out(ledger, room, lists);
		fill_lists(ledger, owners, lists);
	}
	for (size_t i = 0; ok && i < ledger->generations.count; i++)
		if (has_key(&ledger->generations.items[i]))
			ok = join(&ledger->events, &ledger->generations.items[i],
				  lists + i * LISTS);
	free(lists);
	lm_block_free(room, size);
	return ok;
}
