#include "realtime/ledger.h"

#include <stdlib.h>

#include "base/block.h"
#include "base/places.h"
#include "base/sort.h"

/* A map's key has two halves and a generation's has three, so it takes two steps to find one. */
struct directory {
	struct lm_map engines, generations;
};

static bool is_of(const struct lm_rt_event *event, const struct lm_rt_generation *generation)
{
	return event->generation == generation->generation &&
	       event->engine_id == generation->engine_id && event->upid == generation->upid;
}

/* The key's value, which for a new key is the number of those before it. LM_NONE when out of
 * memory. */
static uint32_t number_key(struct lm_map *map, uint64_t a, uint64_t b)
{
	uint32_t known = lm_map_get(map, a, b), next = (uint32_t)map->count;
	return known != LM_NONE ? known : lm_map_put(map, a, b, next) ? next : LM_NONE;
}

/* LM_NONE when out of memory. */
static uint32_t find_generation(struct lm_rt_ledger *ledger, struct directory *directory,
				const struct lm_rt_event *event)
{
	uint32_t engine = number_key(&directory->engines, event->upid, (uint64_t)event->engine_id);
	if (engine == LM_NONE)
		return LM_NONE;
	return lm_vec_place(&directory->generations, engine, (uint64_t)event->generation,
			    &ledger->generations,
			    { event->upid, event->engine_id, event->generation });
}

static void count_event(const struct lm_rt_event *event, struct lm_rt_generation *generation)
{
	generation->counts[event->kind]++;
	generation->issues |= event->issues;
	if (event->kind == LM_AUDIO_EVENT_SESSION && !generation->session)
		generation->session = event;
	if (event->kind == LM_AUDIO_EVENT_COUNTERS)
		generation->latest_counters = event;
}

/* False when out of memory. */
static bool group_events(struct lm_rt_ledger *ledger, uint32_t *owners)
{
	struct directory directory = { 0 };
	uint32_t owner = LM_NONE;
	lm_vec_for_each(const struct lm_rt_event, event, &ledger->events.all) {
		if (owner == LM_NONE || !is_of(event, &ledger->generations.items[owner]))
			owner = find_generation(ledger, &directory, event);
		if (owner == LM_NONE)
			break;
		count_event(event, &ledger->generations.items[owner]);
		*owners++ = owner;
	}
	lm_map_deinit(&directory.engines);
	lm_map_deinit(&directory.generations);
	return owner != LM_NONE;
}

static int compare_generations(const void *left, const void *right)
{
	const struct lm_rt_generation *a = left, *b = right;
	if (a->upid != b->upid)
		return a->upid < b->upid ? -1 : 1;
	if (a->engine_id != b->engine_id)
		return a->engine_id < b->engine_id ? -1 : 1;
	return LM_ORDER(a->generation, b->generation);
}

static int gather_generations(struct lm_rt_ledger *ledger, struct lm_error *err)
{
	size_t size = ledger->events.all.count * sizeof(uint32_t);
	uint32_t *owners = lm_block_grow(NULL, 0, size);
	bool ok = owners && group_events(ledger, owners) && lm_rt_join_blocks(ledger, owners);
	lm_block_free(owners, size);
	if (!ok)
		return lm_fail_memory(err);
	lm_vec_sort(&ledger->generations, compare_generations);
	return 0;
}

int lm_rt_ledger_create(struct lm_trace *trace, struct lm_error *err, struct lm_rt_ledger **ret)
{
	struct lm_rt_ledger *ledger = calloc(1, sizeof(*ledger));
	if (!ledger)
		return lm_fail_memory(err);
	int rc = lm_rt_events_init(&ledger->events, trace, err);
	if (!rc && ledger->events.all.count)
		rc = gather_generations(ledger, err);
	if (!rc)
		rc = lm_rt_judge(ledger, err);
	if (rc)
		lm_rt_ledger_destroy(ledger);
	else
		*ret = ledger;
	return rc;
}

void lm_rt_ledger_destroy(struct lm_rt_ledger *ledger)
{
	if (!ledger)
		return;
	lm_vec_for_each(struct lm_rt_generation, generation, &ledger->generations) {
		lm_vec_deinit(&generation->blocks);
		lm_vec_deinit(&generation->violations);
	}
	lm_vec_deinit(&ledger->generations);
	lm_rt_events_deinit(&ledger->events);
	free(ledger);
}
