/* counter_samples.c - samples of values that change over time. */
#include "model/trackers.h"

/* In a sample's track_id until the trace ends: the rest is a position in deferred_counters. */
#define DEFERRED (1u << 31)

void lm_counter_add(struct lm_model *model, int64_t ts, uint32_t track, double value)
{
	struct lm_counters *counters = &model->trace->counters;
	uint32_t row = lm_model_row(model, &counters->table);
	counters->ts[row] = ts;
	counters->track_id[row] = track;
	counters->value[row] = value;
}

/* Which process a thread belongs to is often told only later. */
static uint32_t deferred_track(struct lm_model *model, const struct lm_track_key *key)
{
	uint32_t at = lm_map_get(&model->deferred_ids, key->name, key->owner);
	if (LM_UNLIKELY(at == LM_NONE)) {
		at = (uint32_t)model->deferred_counters.count;
		if (lm_model_kept(model, lm_vec_append(&model->deferred_counters, *key)))
			lm_model_put(model, &model->deferred_ids, key->name, key->owner, at);
	}
	return DEFERRED | at;
}

void lm_counter_put(struct lm_model *model, int64_t ts, struct lm_track_key *key, double value)
{
	key->is_counter = true;
	uint32_t track = key->scope == LM_SCOPE_OWNER ? deferred_track(model, key)
						      : lm_track_get(model, key);
	lm_counter_add(model, ts, track, value);
}

struct lm_track_key lm_counter_key(const struct lm_model *model, uint32_t sample)
{
	uint32_t track = model->trace->counters.track_id[sample];
	return track & DEFERRED ? model->deferred_counters.items[track & ~DEFERRED]
				: lm_track_key_of(model, track);
}

void lm_counters_on_gauge(struct lm_model *model, const struct lm_event *event)
{
	const struct lm_gauge *gauge = &event->kernel.gauge;
	if (LM_UNLIKELY(gauge->gpu)) {
		lm_meters_on_gpu_gauge(model, event);
		return;
	}
	uint32_t owner = gauge->scope == LM_SCOPE_OWNER || gauge->scope == LM_SCOPE_THREAD
				 ? lm_thread_by_tid(model, gauge->subject)
				 : (uint32_t)gauge->subject;
	lm_counter_put(model, event->ts,
		       &(struct lm_track_key){ gauge->type, gauge->name, owner, gauge->scope },
		       gauge->value);
	if (gauge->type == model->words[LM_WORD_KERNEL_COUNTER])
		model->latest_kernel_sample = model->trace->counters.table.count - 1;
}

/* A thread may change another's memory; only an event about its own says whose an mm_id is. */
static uint32_t memory_owner(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	if (!event->kernel.rss.has_mm_id)
		return emitter;
	if (event->kernel.rss.is_own) {
		if (lm_map_get(&model->mm_owners, event->kernel.rss.mm_id, 0) != emitter)
			lm_model_put(model, &model->mm_owners, event->kernel.rss.mm_id, 0, emitter);
		return emitter;
	}
	uint32_t utid = lm_map_get(&model->mm_owners, event->kernel.rss.mm_id, 0);
	return utid != LM_NONE && lm_thread_is_alive(model, utid) ? utid : LM_NONE;
}

/* The words are in the order of the kernel's members. */
static lm_str memory_name(const struct lm_model *model, uint32_t member)
{
	return model
		->words[LM_WORD_RSS_FILE + LM_MIN(member, LM_WORD_RSS_UNKNOWN - LM_WORD_RSS_FILE)];
}

void lm_counters_on_rss(struct lm_model *model, const struct lm_event *event, uint32_t emitter)
{
	if (event->kernel.rss.bytes < 0) {
		lm_model_count(model, LM_STAT_RSS_NEGATIVE);
		return;
	}
	uint32_t utid = memory_owner(model, event, emitter);
	if (utid == LM_NONE) {
		lm_model_count(model, LM_STAT_RSS_UNKNOWN_THREAD);
		return;
	}
	struct lm_track_key key = { model->words[LM_WORD_PROCESS_MEMORY],
				    memory_name(model, event->kernel.rss.member), utid,
				    LM_SCOPE_OWNER };
	lm_counter_put(model, event->ts, &key, (double)event->kernel.rss.bytes);
}

void lm_counters_finish(struct lm_model *model)
{
	struct lm_trace *trace = model->trace;
	if (!model->deferred_counters.count)
		return;
	/* From here on, a deferred key's owner is the track it turned out to be. */
	lm_vec_for_each(struct lm_track_key, key, &model->deferred_counters) {
		uint32_t upid = trace->threads.upid[key->owner];
		if (upid != LM_NONE) {
			key->scope = LM_SCOPE_PROCESS;
			key->owner = upid;
		} else {
			key->scope = LM_SCOPE_THREAD;
			key->type = lm_intern_printf(
				trace->strings, "%s_thread_fallback",
				key->type ? lm_str_text(trace->strings, key->type) : "");
		}
		key->owner = lm_track_get(model, key);
	}
	uint32_t *track_ids = trace->counters.track_id;
	for (uint32_t row = 0; row < trace->counters.table.count; row++)
		if (track_ids[row] & DEFERRED)
			track_ids[row] =
				model->deferred_counters.items[track_ids[row] & ~DEFERRED].owner;
}
