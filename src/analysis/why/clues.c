#include "analysis/why/clues.h"

#include <stdlib.h>

#include "analysis/activity.h"
#include "analysis/idle.h"
#include "wire/contention.h"

/* No event ends a page fault. One takes a few microseconds, so when many follow each other within
 * this time, the thread does little else. */
#define LONGEST_FAULT_NS 30000
#define FEWEST_FAULTS 8

/* A binder method is among the first sections of its reply. */
#define METHOD_REACH 4

static const struct {
	const char *prefix;
	enum lm_meaning meaning;
} prefixes[] = {
	{ "mm_vmscan_", LM_MEANS_RECLAIM },
	{ "mm_cma_alloc", LM_MEANS_RECLAIM },
	{ "dma_fence_wait", LM_MEANS_FENCE },
	{ "waiting for GPU completion", LM_MEANS_FENCE },
	{ "waiting for HWC release", LM_MEANS_FENCE },
	{ "waitForever", LM_MEANS_FENCE },
	{ "Fence::wait", LM_MEANS_FENCE },
	{ "Waiting for GPU", LM_MEANS_FENCE },
	{ "GC: Wait For", LM_MEANS_GC_WAIT },
	{ "WaitForGcToComplete", LM_MEANS_GC_WAIT },
	{ "Contending for pthread mutex", LM_MEANS_LOCK },
	{ "AIDL::", LM_MEANS_INTERFACE },
	{ "HIDL::", LM_MEANS_INTERFACE },
};

static enum lm_meaning meaning_of_name(struct lm_span name)
{
	for (size_t i = 0; i < LM_COUNT(prefixes); i++)
		if (lm_span_starts(name, prefixes[i].prefix))
			return prefixes[i].meaning;
	return lm_span_is(name, "binder transaction") ? LM_MEANS_BINDER_CALL
	       : lm_contention_parse(name).is_wait    ? LM_MEANS_LOCK
	       : lm_span_ends(name, " GC")	      ? LM_MEANS_GC
	       : lm_is_looper_message(name)	      ? LM_MEANS_MESSAGE
						      : LM_MEANS_NOTHING;
}

enum lm_meaning lm_meaning_of(const struct lm_path_clues *clues, uint32_t slice)
{
	lm_str name = clues->trace->slices.name[slice];
	if (!clues->meanings[name])
		clues->meanings[name] =
			(uint8_t)meaning_of_name(lm_str_span(clues->trace->strings, name));
	return clues->meanings[name];
}

uint32_t lm_section_meaning(const struct lm_path_clues *clues, uint32_t utid, int64_t ts,
			    enum lm_meaning meaning)
{
	lm_for_each_open_slice(slice, clues->timelines, utid, ts)
		if (lm_meaning_of(clues, slice) == meaning)
			return slice;
	return LM_NONE;
}

uint32_t lm_binder_method(const struct lm_path_clues *clues, uint32_t reply)
{
	const struct lm_trace *trace = clues->trace;
	struct lm_row_cursor cursor = lm_row_index_seek(
		&clues->timelines->slices, trace->tracks.utid[trace->slices.track_id[reply]],
		trace->slices.ts[reply] - 1);
	for (ptrdiff_t steps = 1; steps <= METHOD_REACH; steps++) {
		uint32_t slice = lm_row_at(cursor, steps);
		if (slice != LM_NONE && clues->timelines->outer[slice] == reply &&
		    lm_meaning_of(clues, slice) == LM_MEANS_INTERFACE)
			return slice;
	}
	return LM_NONE;
}

uint32_t lm_binder_interface(const struct lm_path_clues *clues, uint32_t call, uint32_t utid,
			     int64_t ts)
{
	uint32_t reply = lm_timelines_flow_target(clues->timelines, call);
	uint32_t method = reply == LM_NONE ? LM_NONE : lm_binder_method(clues, reply);
	return method != LM_NONE ? method : lm_section_meaning(clues, utid, ts, LM_MEANS_INTERFACE);
}

struct lm_span lm_method_of(struct lm_span name)
{
	const char *parts[3] = { 0 };
	for (const char *at = name.at;
	     (at = lm_span_find(lm_span_between(at, lm_span_end(name)), "::")); at += 2) {
		memmove(parts, parts + 1, 2 * sizeof(*parts));
		parts[2] = at;
	}
	return parts[0] ? lm_span_between(parts[0] + 2, parts[2]) : name;
}

bool lm_is_plumbing(struct lm_span name)
{
	return lm_span_starts(name, "binder transaction") || lm_span_is(name, "binder reply") ||
	       lm_span_starts(name, "mm_vmscan_") || lm_span_starts(name, "sys_") ||
	       lm_contention_parse(name).is_wait;
}

bool lm_is_kernel_thread(const struct lm_trace *trace, uint32_t utid)
{
	struct lm_span name = lm_str_span(trace->strings, trace->threads.name[utid]);
	return lm_is_child_of_kthreadd(trace, trace->threads.upid[utid]) ||
	       lm_span_starts(name, "kworker/") || lm_span_starts(name, "irq/") ||
	       lm_span_starts(name, "ksoftirqd/") || lm_span_starts(name, "ktimers/");
}

bool lm_is_looper(const struct lm_path_clues *clues, uint32_t utid)
{
	enum {
		IS_NOT = 1,
		IS
	};
	if (!clues->loopers[utid]) {
		struct lm_row_cursor all =
			lm_row_index_seek(&clues->timelines->slices, utid, INT64_MIN);
		while (all.next < all.end && lm_meaning_of(clues, *all.next) != LM_MEANS_MESSAGE)
			all.next++;
		clues->loopers[utid] = all.next < all.end ? IS : IS_NOT;
	}
	return clues->loopers[utid] == IS;
}

static lm_str find(const struct lm_trace *trace, const char *text)
{
	return lm_strings_find(trace->strings, lm_span_of(text));
}

static bool read_slices(struct lm_path_clues *clues)
{
	const struct lm_trace *trace = clues->trace;
	const struct lm_slices *slices = &trace->slices;
	lm_str hard = find(trace, "cpu_irq"), soft = find(trace, "cpu_softirq");
	bool may_reclaim = find(trace, "mm_vmscan_direct_reclaim") ||
			   find(trace, "mm_vmscan_memcg_reclaim") ||
			   find(trace, "mm_vmscan_shrink_slab") || find(trace, "mm_cma_alloc");
	bool has_room = true;
	for (uint32_t slice = 0;
	     (hard || soft || may_reclaim) && has_room && slice < slices->table.count; slice++) {
		uint32_t track = slices->track_id[slice], parent = slices->parent_id[slice];
		lm_str type = trace->tracks.type[track];
		int64_t ts = slices->ts[slice], dur = slices->dur[slice];
		if (dur < 0)
			continue;
		if (type && (type == hard || type == soft))
			has_room = lm_stretches_add(type == hard ? &clues->irqs : &clues->softirqs,
						    (uint32_t)trace->tracks.cpu[track], ts,
						    ts + dur, slices->name[slice]);
		else if (may_reclaim && lm_meaning_of(clues, slice) == LM_MEANS_RECLAIM &&
			 (parent == LM_NONE || lm_meaning_of(clues, parent) != LM_MEANS_RECLAIM))
			has_room = lm_stretches_add(&clues->reclaim, trace->tracks.utid[track], ts,
						    ts + dur, 0);
	}
	return has_room;
}

/* What a thread has begun. */
struct opening {
	int64_t ts, last;
	uint32_t count;
	int64_t quick; /* the time in quick faults */
};

static bool end_faults(struct lm_path_clues *clues, uint32_t utid, const struct opening *run)
{
	return run->count < FEWEST_FAULTS ||
	       lm_stretches_add(&clues->faults, utid, run->ts, run->last, 0);
}

/* Some faults take far longer, for a huge page or on a virtual machine. A sweep over memory goes on
 * past those, for as long as the quick ones are a tenth of it. */
static bool goes_on(struct opening *run, int64_t ts, bool is_next_page)
{
	bool is_quick = run->count && ts - run->last <= LONGEST_FAULT_NS;
	if (!is_quick &&
	    !(is_next_page && run->count >= FEWEST_FAULTS && (ts - run->ts) / 10 <= run->quick))
		return false;
	run->quick += is_quick ? ts - run->last : 0;
	run->last = ts;
	run->count++;
	return true;
}

static bool read_signs(struct lm_path_clues *clues)
{
	const struct lm_signs *signs = &clues->trace->signs;
	size_t threads = signs->table.count ? clues->trace->threads.table.count : 0;
	struct opening *faults = calloc(2 * threads + 1, sizeof(*faults));
	if (!faults)
		return false;
	struct opening *compactions = faults + threads;
	bool has_room = true;
	for (uint32_t row = 0; has_room && row < signs->table.count; row++) {
		uint32_t utid = signs->utid[row], cpu = (uint32_t)signs->cpu[row];
		int64_t ts = signs->ts[row];
		const struct opening opening = { ts, ts, 1 };
		switch (signs->sign[row]) {
		case LM_SIGN_PAGE_FAULT:
		case LM_SIGN_NEXT_PAGE_FAULT:
			if (!goes_on(&faults[utid], ts,
				     signs->sign[row] == LM_SIGN_NEXT_PAGE_FAULT)) {
				has_room = end_faults(clues, utid, &faults[utid]);
				faults[utid] = opening;
			}
			break;
		case LM_SIGN_COMPACTION_BEGIN:
			compactions[utid] = opening;
			break;
		case LM_SIGN_COMPACTION_END:
			has_room = !compactions[utid].count ||
				   lm_stretches_add(&clues->compaction, utid, compactions[utid].ts,
						    ts, 0);
			compactions[utid].count = 0;
			break;
		default:
			has_room = lm_stretches_add(&clues->raised, cpu, ts, ts, utid);
		}
	}
	for (uint32_t utid = 0; has_room && utid < threads; utid++)
		has_room = end_faults(clues, utid, &faults[utid]);
	free(faults);
	return has_room;
}

static bool read_io_waits(struct lm_path_clues *clues)
{
	const struct lm_io_waits *waits = &clues->trace->io_waits;
	bool has_room = true;
	for (uint32_t row = 0; has_room && row < waits->table.count; row++)
		has_room = lm_map_put(&clues->io_waits, waits->thread_state_id[row], 0, row);
	return has_room;
}

/* A CPU's ring that wrapped begins later than the others. */
static int64_t latest_first_run(const struct lm_path_clues *clues)
{
	int64_t latest = INT64_MIN;
	for (uint32_t cpu = 0; cpu < clues->cpu_count; cpu++) {
		uint32_t run =
			lm_row_at(lm_row_index_seek(&clues->timelines->runs, cpu, INT64_MIN), 1);
		if (run != LM_NONE)
			latest = LM_MAX(latest, clues->trace->sched.ts[run]);
	}
	return latest;
}

/* Joins the gaps that overlap. */
static bool read_gaps(struct lm_path_clues *clues)
{
	struct lm_stats *stats = &clues->trace->source->stats;
	struct lm_stretches all = { 0 }, *gaps = &clues->gaps;
	bool has_room = !lm_stats_total(stats, LM_STAT_FTRACE_OVERWRITTEN) ||
			lm_stretches_add(&all, 0, INT64_MIN, latest_first_run(clues), LM_NONE);
	lm_vec_for_each(const struct lm_stat_count, gap, &stats->gaps)
		has_room = has_room &&
			   lm_stretches_add(&all, 0, gap->from,
					    gap->to == LM_UNKNOWN_TIME ? INT64_MAX : gap->to,
					    (uint32_t)gap->index);
	has_room = has_room && lm_stretches_seal(&all, 1);
	for (size_t i = 0; has_room && i < all.ts.count; i++) {
		if (!gaps->end.count || all.ts.items[i] > *lm_vec_last(&gaps->end)) {
			has_room = lm_stretches_add(gaps, 0, all.ts.items[i], all.end.items[i],
						    all.value.items[i]);
			continue;
		}
		*lm_vec_last(&gaps->end) = LM_MAX(*lm_vec_last(&gaps->end), all.end.items[i]);
		if (*lm_vec_last(&gaps->value) != all.value.items[i])
			*lm_vec_last(&gaps->value) = LM_NONE;
	}
	lm_stretches_deinit(&all);
	return has_room;
}

bool lm_path_clues_init(struct lm_path_clues *clues, const struct lm_timelines *timelines)
{
	const struct lm_trace *trace = timelines->trace;
	uint32_t threads = trace->threads.table.count;
	*clues = (struct lm_path_clues){
		.timelines = timelines,
		.trace = trace,
		.running = find(trace, "Running"),
		.from = trace->thread_states.table.count ? trace->thread_states.ts[0] : INT64_MAX,
		.has_wakeups = trace->event_counts[LM_EVENT_WAKING],
		.meanings = calloc(lm_strings_count(trace->strings), 1),
		.loopers = calloc((size_t)threads + 1, 1),
		.owners = calloc(1, sizeof(*clues->owners)),
		.habits = calloc(1, sizeof(*clues->habits)),
		.throttles = calloc((size_t)threads + 1, sizeof(*clues->throttles)),
	};
	for (uint32_t cpu = 0; cpu < timelines->runs.group_count; cpu++)
		if (timelines->runs.starts[cpu] < timelines->runs.starts[cpu + 1])
			clues->cpu_count = cpu + 1;
	if (!clues->meanings || !clues->loopers || !clues->owners || !clues->habits ||
	    !clues->throttles || !read_slices(clues) || !read_signs(clues) || !read_gaps(clues) ||
	    !read_io_waits(clues))
		return false;
	clues->has_handlers = clues->irqs.ts.count || clues->softirqs.ts.count;
	return lm_stretches_seal(&clues->irqs, LM_MOST_CPUS) &&
	       lm_stretches_seal(&clues->softirqs, LM_MOST_CPUS) &&
	       lm_stretches_seal(&clues->raised, LM_MOST_CPUS) &&
	       lm_stretches_seal(&clues->reclaim, threads) &&
	       lm_stretches_seal(&clues->compaction, threads) &&
	       lm_stretches_seal(&clues->faults, threads) && lm_stretches_seal(&clues->gaps, 1);
}

void lm_path_clues_deinit(struct lm_path_clues *clues)
{
	struct lm_stretches *lists[] = { &clues->irqs,	 &clues->softirqs,   &clues->reclaim,
					 &clues->faults, &clues->compaction, &clues->raised,
					 &clues->gaps };
	for (size_t i = 0; i < LM_COUNT(lists); i++)
		lm_stretches_deinit(lists[i]);
	lm_map_deinit(&clues->io_waits);
	free(clues->meanings);
	free(clues->loopers);
	if (clues->owners)
		lm_map_deinit(clues->owners);
	free(clues->owners);
	if (clues->habits)
		lm_tally_deinit(clues->habits);
	free(clues->habits);
	free(clues->throttles);
	*clues = (struct lm_path_clues){ 0 };
}
