#include "analysis/why/hot_functions.h"

#include <stdlib.h>

/* A wakeup and its sample may come from two buffers, each with a stamp of its own. */
#define FURTHEST_STAMP_NS 1000000
/* Chance spreads samples unevenly. Past this many times their periods, some must be missing. */
#define MOST_STRETCH 4

static const struct lm_stack_callsites *callsites_of(const struct lm_functions *functions)
{
	return &functions->timelines->trace->source->stacks.callsites;
}

static const struct lm_frame_site *frame_of(const struct lm_functions *functions, uint32_t callsite)
{
	return &functions->sites[callsites_of(functions)->frame_id[callsite]];
}

/* Code without a name says less than the function of its library that called it. */
static bool takes_over(const struct lm_frame_site *inner, const struct lm_frame_site *outer)
{
	if (inner->claim != outer->claim)
		return inner->claim > outer->claim;
	return inner->is_named || !outer->is_named || inner->library != outer->library;
}

bool lm_functions_init(struct lm_functions *functions, const struct lm_timelines *timelines,
		       const struct lm_frame_site *sites)
{
	*functions = (struct lm_functions){ timelines, sites };
	if (!sites)
		return true;
	const struct lm_stack_callsites *callsites = callsites_of(functions);
	struct lm_site_call *calls = calloc((size_t)callsites->table.count + 1, sizeof(*calls));
	for (uint32_t at = 0; calls && at < callsites->table.count; at++) {
		uint32_t parent = callsites->parent_id[at];
		const struct lm_frame_site *site = frame_of(functions, at);
		if (parent >= at || takes_over(site, frame_of(functions, calls[parent].call)))
			calls[at] = (struct lm_site_call){ at, LM_NONE };
		else if (calls[parent].callee == LM_NONE &&
			 (site->is_named || site->claim == LM_SITE_KERNEL))
			calls[at] = (struct lm_site_call){ calls[parent].call, at };
		else
			calls[at] = calls[parent];
	}
	return (functions->calls = calls);
}

void lm_functions_deinit(struct lm_functions *functions)
{
	free(functions->calls);
	lm_vec_deinit(&functions->stacks);
	lm_tally_deinit(&functions->sums);
	lm_tally_deinit(&functions->parts);
}

static uint32_t user_stack_of(const struct lm_functions *functions, uint32_t sample)
{
	uint32_t callsite = sample == LM_NONE
				    ? LM_NONE
				    : functions->timelines->trace->samples.callsite_id[sample];
	while (callsite != LM_NONE && frame_of(functions, callsite)->claim == LM_SITE_KERNEL)
		callsite = callsites_of(functions)->parent_id[callsite];
	return callsite;
}

uint32_t lm_stack_of_wait(const struct lm_functions *functions, uint32_t utid, int64_t ts)
{
	return functions->sites
		       ? user_stack_of(functions,
				       lm_timelines_switch_sample(functions->timelines, utid, ts))
		       : LM_NONE;
}

uint32_t lm_stack_of_waker(const struct lm_functions *functions, uint32_t utid, int64_t ts,
			   uint32_t waker)
{
	const struct lm_timelines *timelines = functions->timelines;
	const struct lm_trace *trace = timelines->trace;
	uint32_t woken = lm_row_at(lm_row_index_seek(&timelines->states, utid, ts), 1);
	if (!functions->sites || woken == LM_NONE ||
	    trace->thread_states.waker_utid[woken] != waker)
		return LM_NONE;
	ts = trace->thread_states.ts[woken];
	struct lm_row_cursor rows = lm_row_index_seek(&timelines->samples, waker, ts);
	uint32_t best = LM_NONE;
	int64_t nearest = FURTHEST_STAMP_NS;
	for (ptrdiff_t steps = -1; steps <= 2; steps++) {
		uint32_t row = lm_row_at(rows, steps);
		if (row != LM_NONE && llabs(trace->samples.ts[row] - ts) < nearest &&
		    lm_span_find(lm_str_span(trace->strings, trace->samples.event[row]),
				 "sched_wak")) {
			nearest = llabs(trace->samples.ts[row] - ts);
			best = row;
		}
	}
	return user_stack_of(functions, best);
}

void lm_functions_add_samples(struct lm_functions *functions, uint32_t utid, int64_t ts,
			      int64_t end)
{
	const struct lm_trace *trace = functions->timelines->trace;
	const struct lm_samples *samples = &trace->samples;
	struct lm_row_cursor rows = lm_row_index_seek(&functions->timelines->samples, utid, ts - 1);
	for (; rows.next < rows.end && samples->ts[*rows.next] < end; rows.next++) {
		uint32_t row = *rows.next;
		if (!samples->on_cpu[row])
			continue;
		if (samples->event[row] != functions->event)
			functions->is_clock = lm_span_find(
				lm_str_span(trace->strings, functions->event = samples->event[row]),
				"-clock");
		functions->has_counts |= !functions->is_clock || samples->weight[row] <= 1;
		lm_functions_add(functions, samples->callsite_id[row],
				 LM_MAX(samples->weight[row], 1));
	}
}

void lm_functions_share(struct lm_functions *functions, size_t first, int64_t dur)
{
	struct lm_keyed *stacks = functions->stacks.items;
	double total = 0;
	for (size_t i = first; i < functions->stacks.count; i++)
		total += (double)stacks[i].key;
	double shared =
		functions->has_counts || (double)dur <= MOST_STRETCH * total ? (double)dur : total;
	functions->has_counts = false;
	for (size_t i = first; i < functions->stacks.count; i++)
		stacks[i].key = (int64_t)(shared * ((double)stacks[i].key / total));
	if (total > 0 && shared < (double)dur)
		lm_functions_add(functions, LM_NONE, dur - (int64_t)shared);
}

enum function_part {
	PART_LINE,
	PART_CALLER,
	PART_CALLEE,
	FUNCTION_PARTS,
};

/* A caller that is not the program's own says nothing of it. */
static struct lm_frame_site site_in_stack(const struct lm_functions *functions, uint32_t callsite)
{
	const struct lm_site_call call = functions->calls[callsite];
	uint32_t parent = callsites_of(functions)->parent_id[call.call];
	struct lm_frame_site site = *frame_of(functions, call.call);
	const struct lm_frame_site *outer = parent == LM_NONE ? NULL : frame_of(functions, parent);
	if (!site.caller.shown && outer && outer->is_named && outer->claim >= site.claim)
		site.caller = outer->name;
	if (site.caller.shown == site.name.shown)
		site.caller = (struct lm_site_name){ 0 };
	if (!site.callee.shown && call.callee != LM_NONE &&
	    (!site.is_java || frame_of(functions, call.callee)->is_java))
		site.callee = frame_of(functions, call.callee)->outermost;
	return site;
}

static uint64_t key_of(const struct lm_frame_site *site)
{
	return lm_pair(site->name.symbol ? site->name.symbol : site->name.shown,
		       site->file ? site->file : site->library);
}

/* `until` of each sum is its place in `ret` plus one. */
static void choose_parts(struct lm_functions *functions, struct lm_function_time *ret)
{
	int64_t most[LM_MOST_FUNCTIONS][FUNCTION_PARTS] = { 0 };
	lm_tally_clear(&functions->parts);
	lm_vec_for_each(const struct lm_keyed, stack, &functions->stacks) {
		if (stack->value == LM_NONE)
			continue;
		uint64_t key = key_of(lm_site_of(functions, (uint32_t)stack->value));
		int64_t place = lm_tally_at(&functions->sums, key)->until - 1;
		if (place < 0)
			continue;
		const struct lm_frame_site site = site_in_stack(functions, (uint32_t)stack->value);
		const uint32_t values[] = { (uint32_t)site.line, site.caller.shown,
					    site.callee.shown };
		for (uint32_t part = 0; part < FUNCTION_PARTS; part++) {
			struct lm_tally_sum *sum = lm_tally_at(
				&functions->parts,
				lm_pair((uint32_t)place * FUNCTION_PARTS + part, values[part]));
			sum->dur += stack->key;
			if (sum->dur <= most[place][part])
				continue;
			most[place][part] = sum->dur;
			struct lm_function_time *function = &ret[place];
			if (part == PART_LINE)
				function->site.line = site.line;
			else if (sum->dur > function->dur / 2 && part == PART_CALLER)
				function->site.caller = site.caller;
			else if (sum->dur > function->dur / 2)
				function->site.callee = site.callee;
		}
	}
}

size_t lm_functions_rank(struct lm_functions *functions,
			 struct lm_function_time ret[LM_MOST_FUNCTIONS])
{
	struct lm_tally *sums = &functions->sums;
	lm_tally_clear(sums);
	lm_vec_for_each(const struct lm_keyed, stack, &functions->stacks) {
		const struct lm_frame_site *site = lm_site_of(functions, (uint32_t)stack->value);
		if (!site)
			continue;
		struct lm_tally_sum *sum = lm_tally_at(sums, key_of(site));
		sum->dur += stack->key;
		sum->until = -(site - functions->sites);
	}
	size_t count = 0;
	for (const struct lm_tally_sum *top;
	     count < LM_MOST_FUNCTIONS && !sums->failed && (top = lm_tally_top(sums))->dur > 0;) {
		struct lm_function_time *function = &ret[count++];
		*function = (struct lm_function_time){ functions->sites[-top->until], top->dur };
		function->site.caller = function->site.callee = (struct lm_site_name){ 0 };
		*lm_tally_at(sums, top->key) =
			(struct lm_tally_sum){ top->key, .until = (int64_t)count };
	}
	if (count)
		choose_parts(functions, ret);
	return count;
}
