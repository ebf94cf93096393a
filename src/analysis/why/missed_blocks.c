/* missed_blocks.c - real-time blocks that missed their deadline, as episodes of the worker.
 *
 * The blocks behind a stall miss too, so a run of misses is one episode. Their events come from the
 * thread that drains them. The worker is the thread that was at work whenever a block was stamped.
 */
#include <inttypes.h>

#include "analysis/why/episodes.h"
#include "base/duration.h"
#include "realtime/placement.h"

#define MOST_VOTES 256

static bool was_at_work(const struct lm_why *why, uint32_t utid, int64_t ts)
{
	uint32_t state = lm_row_at(lm_row_index_seek(&why->timelines.states, utid, ts), 0);
	return state != LM_NONE
		       ? why->subject->trace->thread_states.state[state] == why->walk.clues.running
		       : lm_timelines_slice_at(&why->timelines, utid, ts) != LM_NONE;
}

/* Of those at work for most stamps, the one that is so for most; a thread that always runs loses a
 * tie. LM_NONE if there is none. */
static uint32_t find_worker(const struct lm_why *why, const struct lm_rt_generation *generation)
{
	const struct lm_subject *subject = why->subject;
	size_t stride = generation->blocks.count / MOST_VOTES + 1, most = 0;
	uint32_t worker = LM_NONE;
	for (uint32_t utid = 0; utid < subject->threads.count; utid++) {
		if (subject->trace->threads.upid[utid] != generation->upid)
			continue;
		size_t stamps = 0, votes = 0;
		for (size_t i = 0; i < generation->blocks.count; i += stride) {
			int64_t ts = lm_rt_scheduled_ts(&generation->blocks.items[i]);
			stamps += ts != LM_NULL_I64;
			votes += ts != LM_NULL_I64 && was_at_work(why, utid, ts);
		}
		if (votes > stamps / 2 &&
		    (votes > most ||
		     (votes == most && subject->threads.items[utid].running <
					       subject->threads.items[worker].running))) {
			worker = utid;
			most = votes;
		}
	}
	return worker;
}

static struct lm_occurrence work_on(const struct lm_rt_block *block, uint32_t worker, int64_t from)
{
	int64_t ts = lm_rt_scheduled_ts(block);
	int64_t dur = lm_rt_duration(block->terminal, LM_AUDIO_SCHEDULED_TO_OBSERVED_NS);
	struct lm_occurrence made =
		lm_occurrence_on(worker, LM_MIN(from, ts), lm_add_time(ts, LM_MAX(dur, 0)));
	made.legs[0].awaits_work = true;
	return made;
}

/* A run lasts from when its first block was due until the worker had finished a block again. */
static bool add_misses(const struct lm_why *why, const struct lm_rt_generation *generation,
		       const struct lm_rt_placement *placement, struct lm_episodes *episodes)
{
	uint32_t worker = find_worker(why, generation);
	const struct lm_rt_block *good = NULL, *first_miss = NULL;
	bool was_told = false;
	lm_vec_for_each(const struct lm_rt_block, block, &generation->blocks) {
		bool is_miss = block->cause != LM_RT_NO_MISS;
		if (is_miss && !first_miss && !was_told)
			first_miss = block;
		was_told &= is_miss;
		if (lm_rt_scheduled_ts(block) == LM_NULL_I64)
			continue;
		if (first_miss) {
			double since =
				good ? (double)first_miss->sequence - (double)good->sequence : 0;
			int64_t due =
				good ? lm_add_time(lm_rt_scheduled_ts(good),
						   (int64_t)fmin(since * placement->period, 0x1p62))
				     : INT64_MAX;
			struct lm_episode episode = {
				LM_EPISODE_MISSED_BLOCK,
				lm_intern_printf(why->subject->trace->strings, "block %" PRId64,
						 first_miss->sequence),
				LM_NONE,
				first_miss->sequence,
				.slow = work_on(block, worker, due),
			};
			episode.lost = LM_MAX(lm_occurrence_dur(&episode.slow) -
						      LM_MAX(generation->budget_ns, 0),
					      0);
			if (good)
				episode.usual = work_on(good, worker, INT64_MAX);
			if (!lm_vec_append(&episodes->list, episode))
				return false;
			first_miss = NULL;
			was_told = is_miss;
		}
		good = is_miss ? good : block;
	}
	return true;
}

int lm_episodes_of_blocks(const struct lm_why *why, const struct lm_process_load *process,
			  struct lm_error *err, struct lm_episodes *episodes)
{
	const struct lm_rt_ledger *ledger;
	int rc = lm_rt_views_ledger(why->subject->block_views, err, &ledger);
	if (rc)
		return rc;
	lm_vec_for_each(const struct lm_rt_generation, generation, &ledger->generations) {
		if (!generation->misses || (process && generation->upid != process->upid))
			continue;
		const struct lm_rt_placement placement =
			lm_rt_place(why->subject->trace, generation);
		episodes->has_unplaced_misses |= !placement.is_on_time;
		if (placement.is_on_time && !add_misses(why, generation, &placement, episodes))
			return lm_fail_memory(err);
	}
	return 0;
}
