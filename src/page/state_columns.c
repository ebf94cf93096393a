/* state_columns.c - thread states, which also tell who ran on each CPU.
 *
 * Nearly every state ends where its thread's next one begins, and is of one of a few kinds, so a
 * row comes down to a time, a thread and a kind.
 */
#include <stdlib.h>

#include "page/parts.h"

struct packer {
	struct lm_pack *pack;
	const struct lm_trace *trace;
	uint32_t *runs;		/* by state: its row in `sched`, or LM_NONE */
	uint8_t *idling;	/* by run */
	LM_VEC(uint32_t) kinds; /* the first state of each */
};

/* The model adds the two rows of a run together, so they are in the same order. */
static void pair_runs(struct packer *packer)
{
	const struct lm_thread_states *states = &packer->trace->thread_states;
	const struct lm_sched *sched = &packer->trace->sched;
	lm_str running = lm_strings_find(packer->trace->strings, lm_span_of("Running"));
	uint32_t run = 0;
	for (uint32_t row = 0; row < states->table.count; row++) {
		packer->runs[row] = LM_NONE;
		if (states->state[row] != running || states->cpu[row] < 0)
			continue;
		while (run < sched->table.count && sched->utid[run] != states->utid[row])
			run++;
		if (run < sched->table.count)
			packer->runs[row] = run++;
	}
}

/* Nearly every run of the idle task fills the time between two others, and is left out. */
enum idling {
	IDLES_AFTER = 1,
	IS_IMPLIED,
};

static void pack_idle_runs(const struct packer *packer)
{
	const struct lm_sched *sched = &packer->trace->sched;
	struct lm_pack *pack = packer->pack;
	uint32_t(*latest)[2] = calloc(INT16_MAX + 1, sizeof(*latest)); /* by CPU, plus one */
	pack->failed |= !latest;
	for (uint32_t run = 0; latest && run < sched->table.count; run++) {
		uint32_t *recent = latest[sched->cpu[run] & INT16_MAX];
		uint32_t idle = recent[0] - 1, before = recent[1] - 1;
		if (before != LM_NONE && !sched->utid[idle] && sched->utid[before] &&
		    sched->ts[idle] - sched->ts[before] == sched->dur[before] &&
		    sched->ts[run] - sched->ts[idle] == sched->dur[idle]) {
			packer->idling[before] = IDLES_AFTER;
			packer->idling[idle] = IS_IMPLIED;
		}
		recent[1] = recent[0];
		recent[0] = run + 1;
	}
	free(latest);
	for (uint32_t run = 0; run < sched->table.count; run++) {
		if (sched->utid[run] || packer->idling[run])
			continue;
		lm_pack_put(pack, sched->cpu[run]);
		lm_pack_put(pack, lm_pack_time(pack, sched->ts[run]));
		lm_pack_put(pack, sched->dur[run]);
	}
	lm_pack_end(pack, "state.idle_runs", LM_CODING_PLAIN);
}

static lm_str function_of(const struct lm_thread_states *states, uint32_t row)
{
	return states->blocked_function ? states->blocked_function[row] : LM_STR_NULL;
}

enum waker {
	WAKER_NONE,
	WAKER_THREAD,
	WAKER_INTERRUPT,
	WAKER_EITHER, /* the event had no flags */
};

static enum waker waker_of(const struct lm_thread_states *states, uint32_t row)
{
	return states->waker_utid[row] == LM_NONE ? WAKER_NONE
	       : states->irq_context[row] == 1	  ? WAKER_INTERRUPT
	       : states->irq_context[row] == 0	  ? WAKER_THREAD
						  : WAKER_EITHER;
}

static bool idles_after(const struct packer *packer, uint32_t row)
{
	return packer->runs[row] != LM_NONE && packer->idling[packer->runs[row]] == IDLES_AFTER;
}

static int16_t cpu_of(const struct packer *packer, uint32_t row)
{
	return packer->runs[row] == LM_NONE ? LM_PACK_NULL : packer->trace->thread_states.cpu[row];
}

static void pack_row_kinds(struct packer *packer)
{
	const struct lm_thread_states *states = &packer->trace->thread_states;
	struct lm_pack *pack = packer->pack;
	struct lm_map kinds = { 0 };
	for (uint32_t row = 0; row < states->table.count && !pack->failed; row++) {
		uint64_t words = lm_pair(states->state[row], function_of(states, row));
		uint64_t flags =
			lm_pair((uint16_t)cpu_of(packer, row),
				idles_after(packer, row) << 16 | waker_of(states, row) << 8 |
					(uint8_t)states->io_wait[row]);
		uint32_t kind = lm_map_get(&kinds, words, flags);
		if (kind == LM_NONE) {
			kind = (uint32_t)packer->kinds.count;
			pack->failed |= !lm_vec_append(&packer->kinds, row) ||
					!lm_map_put(&kinds, words, flags, kind);
		}
		lm_pack_put(pack, kind);
	}
	lm_pack_end(pack, "state.kind", LM_CODING_PLAIN);
	lm_map_deinit(&kinds);
}

static void pack_kinds(const struct packer *packer)
{
	const struct lm_thread_states *states = &packer->trace->thread_states;
	struct lm_pack *pack = packer->pack;
	lm_vec_for_each(const uint32_t, row, &packer->kinds) {
		lm_pack_put(pack, lm_pack_text(pack, states->state[*row]));
		lm_pack_put(pack, lm_pack_text(pack, function_of(states, *row)));
		lm_pack_put(pack, states->io_wait[*row]);
		lm_pack_put(pack, cpu_of(packer, *row));
		lm_pack_put(pack, waker_of(states, *row));
		lm_pack_put(pack, idles_after(packer, *row));
	}
	lm_pack_end(pack, "state.kinds", LM_CODING_PLAIN);
}

/* NULL stands for "until the thread's next state, if it has one". A state whose end was lost has
 * no length, since nobody knows it. Such a one, and any whose run has another length, is listed
 * with both lengths. */
static void pack_lengths(const struct packer *packer)
{
	const struct lm_trace *trace = packer->trace;
	const struct lm_thread_states *states = &trace->thread_states;
	struct lm_pack *pack = packer->pack;
	LM_VEC(uint32_t) odd = { 0 };
	uint32_t *following = calloc(trace->threads.table.count + 1, sizeof(*following));
	uint32_t *last_runs = calloc(INT16_MAX + 1, sizeof(*last_runs));
	pack->failed |=
		!following || !last_runs || !lm_vec_reserve(&pack->values, states->table.count);
	for (uint32_t run = 0; last_runs && run < trace->sched.table.count; run++)
		last_runs[trace->sched.cpu[run] & INT16_MAX] = run;

	pack->values.count = pack->failed ? 0 : states->table.count;
	for (uint32_t row = (uint32_t)pack->values.count; following && last_runs && row--;) {
		uint32_t run = packer->runs[row], next = following[states->utid[row]];
		int64_t dur = run == LM_NONE ? states->dur[row] : trace->sched.dur[run];
		bool is_last = !next && (run == LM_NONE || last_runs[states->cpu[row]] == run);
		bool is_implied =
			dur < 0 ? is_last : next && states->ts[next] - dur == states->ts[row];
		pack->values.items[row] = is_implied ? LM_PACK_NULL : lm_pack_clamp(LM_MAX(dur, 0));
		following[states->utid[row]] = row;
		if (dur != states->dur[row] || (dur < 0 && !is_implied))
			pack->failed |= !lm_vec_append(&odd, row);
	}
	lm_pack_end(pack, "state.dur", LM_CODING_PLAIN);
	lm_vec_for_each(const uint32_t, row, &odd) {
		lm_pack_put(pack, *row);
		lm_pack_put(pack, states->dur[*row]);
		lm_pack_put(pack, packer->runs[*row] == LM_NONE
					  ? LM_PACK_NULL
					  : trace->sched.dur[packer->runs[*row]]);
	}
	lm_pack_end(pack, "state.odd", LM_CODING_PLAIN);
	lm_vec_deinit(&odd);
	free(following);
	free(last_runs);
}

static void pack_wakers(struct lm_pack *pack, const struct lm_thread_states *states)
{
	for (uint32_t row = 0; row < states->table.count; row++)
		if (waker_of(states, row) != WAKER_NONE)
			lm_pack_put(pack, states->waker_utid[row]);
	lm_pack_end(pack, "state.waker", LM_CODING_PLAIN);
}

/* One for each run; NULL where it is that of the thread's run before. */
static void pack_priorities(const struct packer *packer)
{
	const struct lm_trace *trace = packer->trace;
	struct lm_pack *pack = packer->pack;
	int16_t *latest = calloc(trace->threads.table.count + 1, sizeof(*latest));
	pack->failed |= !latest;
	for (uint32_t row = 0; latest && row < trace->thread_states.table.count; row++) {
		uint32_t run = packer->runs[row];
		if (run == LM_NONE)
			continue;
		int16_t priority = trace->sched.priority[run];
		int16_t *known = &latest[trace->sched.utid[run]];
		/* Deadline tasks have -1. */
		lm_pack_put(pack, priority == *known ? LM_PACK_NULL : priority + 1);
		*known = priority;
	}
	lm_pack_end(pack, "state.priority", LM_CODING_PLAIN);
	free(latest);
}

void lm_pack_states(struct lm_pack *pack, const struct lm_trace *trace)
{
	const struct lm_thread_states *states = &trace->thread_states;
	struct packer packer = { pack, trace,
				 malloc(((size_t)states->table.count + 1) * sizeof(uint32_t)),
				 calloc((size_t)trace->sched.table.count + 1, 1) };
	if (!packer.runs || !packer.idling) {
		pack->failed = true;
		goto out;
	}
	pair_runs(&packer);
	pack_idle_runs(&packer);
	lm_pack_table(pack, "state", &states->table, "ts utid");
	pack_row_kinds(&packer);
	pack_kinds(&packer);
	pack_lengths(&packer);
	pack_wakers(pack, states);
	pack_priorities(&packer);
out:
	lm_vec_deinit(&packer.kinds);
	free(packer.idling);
	free(packer.runs);
}
