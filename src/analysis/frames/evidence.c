#include "analysis/frames/evidence.h"

#include <stdlib.h>

#include "base/sort.h"
#include "base/words.h"

#define NEIGHBOURS 15
/* The slices that one frame has for its layers and windows follow each other sooner. */
#define SHORTEST_REUSE_NS 500000000

struct frame_gatherer {
	struct lm_frame_evidence *evidence;
	const struct lm_trace *trace;
	uint32_t upid;
	uint8_t *kinds;	      /* enum lm_clue_kind, by name; 0 until asked for */
	int64_t *taken_until; /* by utid: the end of its latest doFrame, DrawFrame or queueBuffer */
	LM_VEC(struct lm_clue) clues;
};

static bool is_wanted(const struct frame_gatherer *gatherer, uint32_t upid)
{
	return upid != LM_NONE && (gatherer->upid == LM_EVERY_PROCESS || upid == gatherer->upid);
}

static enum lm_clue_kind kind_of(struct lm_span name)
{
	if (lm_span_starts(name, "Choreographer#doFrame - resynced"))
		return LM_CLUE_RESYNC;
	if (lm_span_starts(name, "Choreographer#doFrame"))
		return LM_CLUE_DO_FRAME;
	if (lm_span_is(name, "performTraversals"))
		return LM_CLUE_TRAVERSAL;
	if (lm_span_starts(name, "DrawFrame"))
		return LM_CLUE_DRAW;
	return lm_span_is(name, "queueBuffer") ? LM_CLUE_BUFFER : LM_CLUE_NONE;
}

/* The first word that is a number. */
static int64_t id_in(struct lm_span name)
{
	int64_t id = 0;
	while (name.at && !lm_span_to_int(lm_span_split(&name, ' '), &id))
		continue;
	return id;
}

/* Without scheduler events a trace may not name its threads. Binder threads queue buffers for
 * other processes, and codecs ahead of their time. */
static bool fits_thread(enum lm_clue_kind kind, struct lm_span thread)
{
	if (kind == LM_CLUE_DRAW)
		return !thread.size || lm_span_is(thread, "RenderThread");
	return kind != LM_CLUE_BUFFER ||
	       !lm_span_holds_any(thread, LM_WORDS("inder", "Codec", "NuPlayer", "RenderThread"));
}

static struct lm_clue clue_of(const struct lm_trace *trace, uint32_t slice, enum lm_clue_kind kind)
{
	int64_t ts = trace->slices.ts[slice], dur = trace->slices.dur[slice];
	return (struct lm_clue){
		.ts = ts,
		.end = dur < 0 ? LM_MAX(ts, trace->end_ts) : ts + dur,
		.id = id_in(lm_str_span(trace->strings, trace->slices.name[slice])),
		.slice = slice,
		.utid = trace->tracks.utid[trace->slices.track_id[slice]],
		.kind = kind,
	};
}

static bool gather_slices(struct frame_gatherer *gatherer)
{
	const struct lm_trace *trace = gatherer->trace;
	const struct lm_slices *slices = &trace->slices;
	for (uint32_t slice = 0; slice < slices->table.count; slice++) {
		lm_str name = slices->name[slice];
		if (!gatherer->kinds[name])
			gatherer->kinds[name] = (uint8_t)kind_of(lm_str_span(trace->strings, name));
		enum lm_clue_kind kind = gatherer->kinds[name];
		if (kind == LM_CLUE_NONE)
			continue;
		if (kind == LM_CLUE_TRAVERSAL && slices->depth[slice])
			continue;
		kind = kind == LM_CLUE_TRAVERSAL ? LM_CLUE_DO_FRAME : kind;
		uint32_t utid = trace->tracks.utid[slices->track_id[slice]];
		if (utid == LM_NONE || !is_wanted(gatherer, trace->threads.upid[utid]) ||
		    !fits_thread(kind, lm_str_span(trace->strings, trace->threads.name[utid])))
			continue;
		struct lm_clue clue = clue_of(trace, slice, kind);
		clue.upid = trace->threads.upid[utid];
		if (kind != LM_CLUE_RESYNC) {
			if (clue.ts < gatherer->taken_until[utid])
				continue;
			/* One that never ended may have lost its end, and then holds nothing. */
			if (slices->dur[slice] >= 0)
				gatherer->taken_until[utid] = clue.end;
		}
		if (!lm_vec_append(&gatherer->clues, clue))
			return false;
	}
	return true;
}

static bool gather_timeline(struct frame_gatherer *gatherer, const struct lm_frames *timeline,
			    enum lm_clue_kind kind)
{
	for (uint32_t row = 0; row < timeline->table.count; row++) {
		uint32_t slice = timeline->slice_id[row];
		if (!is_wanted(gatherer, timeline->upid[row]) ||
		    gatherer->trace->slices.dur[slice] < 0)
			continue;
		struct lm_clue clue = clue_of(gatherer->trace, slice, kind);
		clue.upid = timeline->upid[row];
		clue.row = row;
		if (!lm_vec_append(&gatherer->clues, clue))
			return false;
	}
	return true;
}

static bool sort_clues(struct frame_gatherer *gatherer)
{
	size_t count = gatherer->clues.count;
	struct lm_keyed *order = malloc((count + 1) * sizeof(*order));
	for (size_t i = 0; order && i < count; i++) {
		const struct lm_clue *clue = &gatherer->clues.items[i];
		order[i] = (struct lm_keyed){ (int64_t)lm_pair(clue->upid, clue->slice), i };
	}
	bool has_room = order && lm_sort_keyed(order, count);
	for (size_t i = 0; has_room && i < count; i++)
		has_room = lm_vec_append(&gatherer->evidence->clues,
					 gatherer->clues.items[order[i].value]);
	free(order);
	return has_room;
}

/* Ids repeat where recordings were joined or the compositor began anew. A clue opens another use of
 * its id if the present one had its like long before. A gap between unlike clues proves nothing,
 * since a frame may begin seconds after it was expected to. */
static bool set_keys(struct lm_frame_evidence *evidence)
{
	struct lm_clue *clues = evidence->clues.items;
	struct lm_map latest = { 0 }; /* (upid and a kind or 0, id) to a clue */
	bool has_room = true;
	for (uint32_t i = 0; has_room && i < evidence->clues.count; i++) {
		struct lm_clue *clue = &clues[i];
		if (clue->id <= 0)
			continue;
		uint64_t id = (uint64_t)clue->id, of_kind = lm_pair(clue->upid, clue->kind);
		uint32_t any = lm_map_get(&latest, lm_pair(clue->upid, 0), id);
		uint32_t like = lm_map_get(&latest, of_kind, id);
		bool is_reused = like != LM_NONE && clues[like].key == clues[any].key &&
				 clue->ts - clues[like].end > SHORTEST_REUSE_NS;
		clue->key = any == LM_NONE || is_reused ? i + 1 : clues[any].key;
		has_room = lm_map_put(&latest, lm_pair(clue->upid, 0), id, i) &&
			   lm_map_put(&latest, of_kind, id, i);
	}
	lm_map_deinit(&latest);
	return has_room;
}

static bool gather_vsyncs(struct lm_frame_evidence *evidence, const char *counter)
{
	const struct lm_trace *trace = evidence->trace;
	const struct lm_counters *counters = &trace->counters;
	lm_str name = lm_strings_find(trace->strings, lm_span_of(counter));
	uint32_t last = LM_NONE;
	for (uint32_t row = 0; name && row < counters->table.count; row++) {
		if (trace->tracks.name[counters->track_id[row]] != name)
			continue;
		if (last != LM_NONE &&
		    !lm_periods_add(&evidence->periods, counters->ts[last], counters->ts[row]))
			return false;
		last = row;
	}
	return true;
}

bool lm_frame_evidence_init(struct lm_frame_evidence *evidence, const struct lm_trace *trace,
			    uint32_t upid)
{
	*evidence = (struct lm_frame_evidence){ .trace = trace };
	size_t threads = trace->threads.table.count;
	struct frame_gatherer gatherer = {
		.evidence = evidence,
		.trace = trace,
		.upid = upid,
		.kinds = calloc(lm_strings_count(trace->strings), sizeof(*gatherer.kinds)),
		.taken_until = malloc((threads + 1) * sizeof(*gatherer.taken_until)),
	};
	for (size_t utid = 0; gatherer.taken_until && utid < threads; utid++)
		gatherer.taken_until[utid] = INT64_MIN;
	bool has_room = gatherer.kinds && gatherer.taken_until && gather_slices(&gatherer) &&
			gather_timeline(&gatherer, &trace->expected_frames, LM_CLUE_EXPECTED) &&
			gather_timeline(&gatherer, &trace->actual_frames, LM_CLUE_ACTUAL) &&
			sort_clues(&gatherer) && set_keys(evidence);
	free(gatherer.kinds);
	free(gatherer.taken_until);
	lm_vec_deinit(&gatherer.clues);

	static const char *const counters[] = { "VSYNC-app", "VSYNC-sf", "VSYNC" };
	for (size_t i = 0; has_room && i < LM_COUNT(counters); i++)
		if (evidence->clues.count && !evidence->periods.count)
			has_room = gather_vsyncs(evidence, counters[i]);
	return has_room;
}

void lm_frame_evidence_deinit(struct lm_frame_evidence *evidence)
{
	lm_vec_deinit(&evidence->clues);
	lm_vec_deinit(&evidence->periods);
}

int64_t lm_period_at(const struct lm_keyed *periods, size_t count, int64_t ts)
{
	size_t next = 0;
	lm_bisect(next, count, periods[middle].key < ts);
	size_t taken = LM_MIN(count, NEIGHBOURS);
	size_t first = LM_MIN(next - LM_MIN(next, NEIGHBOURS / 2), count - taken);
	int64_t near[NEIGHBOURS] = { 0 };
	for (size_t i = 0; i < taken; i++)
		near[i] = (int64_t)periods[first + i].value;
	return lm_select(near, taken, (taken - 1) / 2);
}
