/* counters.c - counter values, track by track, so that each is near the one before. */
#include <stdlib.h>

#include "base/duration.h"
#include "page/parts.h"

/* The divisor of a track whose values are not all integers. They are packed as texts. */
#define AS_TEXT 0

struct series {
	uint32_t count, end; /* `end` is a position among the rows in order of track */
	int64_t divisor;
	bool has_fractions;
};

static void survey(const struct lm_counters *counters, struct series *tracks, uint32_t count)
{
	for (uint32_t row = 0; row < counters->table.count; row++) {
		struct series *series = &tracks[counters->track_id[row]];
		double value = counters->value[row];
		series->count++;
		if (lm_is_whole(value) && fabs(value) <= (double)LM_PACK_MOST)
			series->divisor = lm_common_divisor(series->divisor, (int64_t)value);
		else
			series->has_fractions = true;
	}
	for (uint32_t track = 0, first = 0; track < count; first += tracks[track++].count) {
		struct series *series = &tracks[track];
		series->end = first;
		series->divisor = series->has_fractions ? AS_TEXT : LM_MAX(series->divisor, 1);
	}
}

static void pack_values(struct lm_pack *pack, const struct lm_counters *counters,
			const struct series *tracks, const uint32_t *rows)
{
	struct lm_buf text = { 0 };
	for (uint32_t i = 0; i < counters->table.count; i++) {
		double value = counters->value[rows[i]];
		int64_t divisor = tracks[counters->track_id[rows[i]]].divisor;
		if (divisor != AS_TEXT) {
			lm_pack_put(pack, (int64_t)value / divisor);
			continue;
		}
		text.size = 0;
		lm_buf_put_double(&text, isfinite(value) ? value : 0);
		lm_pack_put(pack,
			    lm_pack_text(pack, lm_intern(pack->pool.strings, lm_buf_span(&text))));
	}
	lm_pack_end(pack, "counter.value", LM_CODING_DELTA);
	pack->failed |= text.failed;
	lm_buf_deinit(&text);
}

void lm_pack_counters(struct lm_pack *pack, const struct lm_trace *trace)
{
	const struct lm_counters *counters = &trace->counters;
	uint32_t count = trace->tracks.table.count;
	struct series *tracks = calloc((size_t)count + 1, sizeof(*tracks));
	uint32_t *rows = calloc((size_t)counters->table.count + 1, sizeof(*rows));
	if (tracks && rows) {
		survey(counters, tracks, count);
		for (uint32_t row = 0; row < counters->table.count; row++)
			rows[tracks[counters->track_id[row]].end++] = row;

		for (uint32_t track = 0; track < count; track++)
			lm_pack_put(pack, tracks[track].count);
		lm_pack_end(pack, "tracks.value_count", LM_CODING_PLAIN);
		for (uint32_t track = 0; track < count; track++)
			lm_pack_put(pack, tracks[track].divisor);
		lm_pack_end(pack, "tracks.divisor", LM_CODING_PLAIN);
		for (uint32_t i = 0; i < counters->table.count; i++)
			lm_pack_put(pack, lm_pack_time(pack, counters->ts[rows[i]]));
		lm_pack_end(pack, "counter.ts", LM_CODING_DELTA);
		pack_values(pack, counters, tracks, rows);
	} else {
		pack->failed = true;
	}
	free(tracks);
	free(rows);
}
