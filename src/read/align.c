#include "read/align.h"

#include <stdlib.h>

#include "read/emit.h"

#define MOST_OFFSETS 32
/* Clocks that differ by less are as good as one. */
#define NEGLIGIBLE 1000000

/* One reader's events. */
struct merged_input {
	struct lm_sink sink;
	struct lm_backlog *backlog;
	struct lm_reader *reader;
	struct lm_clock_offsets offsets;
	int64_t earliest, first, last; /* the last two without what is dated 0 */
	int64_t shift;
	bool is_aligned;
};

void lm_clock_offsets_add(struct lm_clock_offsets *offsets, struct lm_clock_offset offset)
{
	if (offsets->list.count < MOST_OFFSETS && offset.ahead > -LM_LATEST_TIME &&
	    offset.ahead < LM_LATEST_TIME)
		offsets->failed |= !lm_vec_append(&offsets->list, offset);
}

static int collect(struct lm_sink *sink, const struct lm_event *events, size_t count,
		   struct lm_error *err)
{
	struct merged_input *part = (struct merged_input *)sink;
	for (const struct lm_event *event = events; event < events + count; event++) {
		*lm_emit(&part->backlog->emitter) = *event;
		if (lm_event_says_who(event))
			continue;
		int64_t end = event->ts + lm_event_length(event);
		part->earliest = LM_MIN(part->earliest, event->ts);
		if (end) {
			part->first = LM_MIN(part->first, event->ts);
			part->last = LM_MAX(part->last, end);
		}
	}
	return part->backlog->emitter.failed ? lm_fail_memory(err) : 0;
}

static bool has_times(const struct merged_input *part)
{
	return part->first <= part->last;
}

static int64_t bounded(int64_t time)
{
	return LM_MAX(LM_MIN(time, LM_LATEST_TIME), -LM_LATEST_TIME);
}

/* The shift that puts times which are `own.ahead` of a clock in step with an aligned part. */
static bool shift_by(const struct merged_input *parts, size_t count, struct lm_clock_offset own,
		     int64_t *ret)
{
	for (const struct merged_input *other = parts; other < parts + count; other++) {
		lm_vec_for_each(const struct lm_clock_offset, offset, &other->offsets.list) {
			if (!other->is_aligned || offset->clock != own.clock ||
			    offset->marker != own.marker)
				continue;
			int64_t apart = bounded(offset->ahead - own.ahead);
			*ret = bounded(other->shift +
				       (llabs(apart) <= offset->error + own.error ? 0 : apart));
			return true;
		}
	}
	return false;
}

static bool align_by_shared_clock(const struct merged_input *parts, size_t count,
				  struct merged_input *part)
{
	for (enum lm_shared_clock clock = 0; clock <= LM_SHARED_BOOTTIME; clock++)
		lm_vec_for_each(const struct lm_clock_offset, own, &part->offsets.list)
			if (own->clock == clock && shift_by(parts, count, *own, &part->shift))
				return true;
	return false;
}

/* Whether the part, so shifted, shares some time with the aligned ones, if these have any. */
static bool meets(const struct merged_input *parts, size_t count, const struct merged_input *part,
		  int64_t shift)
{
	bool has_others = false;
	for (const struct merged_input *other = parts; other < parts + count; other++) {
		if (!other->is_aligned || !has_times(other))
			continue;
		has_others = true;
		if (part->first + shift <= other->last + other->shift &&
		    part->last + shift >= other->first + other->shift)
			return true;
	}
	return !has_others;
}

/* Takes the first guess on which the part meets the others. False unless all that do agree. */
static bool align_by_guess(const struct merged_input *parts, size_t count,
			   struct merged_input *part)
{
	/* What one writer put in one file is on one clock, unless it cannot be. */
	const struct merged_input *sibling = parts;
	while (sibling < parts + count &&
	       (!sibling->is_aligned || sibling->reader->file != part->reader->file))
		sibling++;
	bool has_sibling = sibling < parts + count;
	part->shift = has_sibling ? sibling->shift : 0;
	if (!has_times(part) || (has_sibling && meets(parts, count, part, part->shift)))
		return true;

	/* The usual clocks for this part, then its own for the first part, then none. */
	int64_t guesses[MOST_OFFSETS + 4];
	size_t guess_count = 0, met = 0;
	static const enum lm_shared_clock usual[] = { LM_SHARED_MONOTONIC, LM_SHARED_BOOTTIME,
						      LM_SHARED_REALTIME };
	for (size_t i = 0; i < LM_COUNT(usual); i++)
		guess_count += shift_by(parts, count, (struct lm_clock_offset){ usual[i] },
					&guesses[guess_count]);
	lm_vec_for_each(const struct lm_clock_offset, own, &part->offsets.list)
		if (own->clock != LM_SHARED_MARKER && llabs(own->ahead) > own->error)
			guesses[guess_count++] = -own->ahead;
	guesses[guess_count++] = 0;
	for (size_t i = 0; i < guess_count; i++) {
		if (!meets(parts, count, part, guesses[i]))
			continue;
		if (!met++)
			part->shift = guesses[i];
		else if (llabs(guesses[i] - part->shift) > NEGLIGIBLE)
			return false;
	}
	return has_sibling || (met && (part->shift || part->first >= LM_OWN_CLOCK));
}

/* Each round takes a part that shares a clock with the aligned ones, or else the first left. */
static void align(struct lm_source *source, struct merged_input *parts, size_t count)
{
	parts->is_aligned = true;
	for (size_t round = 1; round < count; round++) {
		struct merged_input *left = parts;
		while (left->is_aligned)
			left++;
		struct merged_input *next = left;
		while (next < parts + count &&
		       (next->is_aligned || !align_by_shared_clock(parts, count, next)))
			next++;
		if (next == parts + count) {
			next = left;
			if (!align_by_guess(parts, count, next))
				lm_stats_count(&source->stats, LM_STAT_UNALIGNED);
		}
		next->is_aligned = true;
	}
}

static void move_events(struct lm_source *source, struct merged_input *parts, size_t count,
			int64_t *shifts)
{
	int64_t lift = 0;
	for (const struct merged_input *part = parts; part < parts + count; part++)
		if (has_times(part))
			lift = LM_MAX(lift, -bounded(part->shift +
						     (part->shift ? part->first : part->earliest)));
	lm_stats_add(&source->stats, LM_STAT_TIME_SHIFT, LM_NO_INDEX, lift);
	for (struct merged_input *part = parts; part < parts + count; part++) {
		int64_t shift = shifts[part - parts] = bounded(part->shift + lift);
		lm_backlog_close(part->backlog);
		lm_backlogs_for_each(event, part->backlog, shift != 0 || part->earliest < 0)
			if (event->ts || !lm_event_says_who(event))
				event->ts = LM_MAX(LM_MIN(event->ts + shift,
							  LM_LATEST_TIME - lm_event_length(event)),
						   0);
	}
	lm_stats_shift(&source->stats, shifts);
}

int lm_read_aligned(struct lm_source *source, struct lm_sink *sink, struct lm_error *err)
{
	size_t count = source->readers.count;
	struct merged_input *parts = calloc(count, sizeof(*parts));
	struct lm_backlog *backlogs = calloc(count, sizeof(*backlogs));
	/* A file that gave no reader may have counted as the next one. */
	int64_t *shifts = calloc(count + 1, sizeof(*shifts));
	int rc = parts && backlogs && shifts ? 0 : lm_fail_memory(err);
	for (size_t i = 0; !rc && i < count; i++) {
		struct lm_reader *reader = source->readers.items[i];
		parts[i] = (struct merged_input){
			{ collect },	       &backlogs[i],	   reader,
			.earliest = INT64_MAX, .first = INT64_MAX, .last = INT64_MIN
		};
		lm_backlog_init(&backlogs[i]);
		source->stats.reader = i + 1;
		if (!reader->has_only_clocks)
			rc = reader->read(reader, &parts[i].sink, err);
		source->stats.reader = 0;
		if (!rc && reader->clocks)
			reader->clocks(reader, &parts[i].offsets);
		if (parts[i].offsets.failed)
			rc = lm_fail_memory(err);
	}
	if (!rc) {
		align(source, parts, count);
		move_events(source, parts, count, shifts);
		rc = lm_backlog_deliver(backlogs, count, sink, err);
	}
	for (size_t i = 0; parts && backlogs && i < count; i++) {
		lm_vec_deinit(&parts[i].offsets.list);
		lm_backlog_deinit(&backlogs[i]);
	}
	free(parts);
	free(backlogs);
	free(shifts);
	return rc;
}
