#include "sql/sweep.h"

#include "wire/span.h"

/* Goes over a timeline: a gap, a span, a gap and so on, leaving out the gaps that do not count. */
struct walker {
	struct lm_timeline timeline;
	size_t next;
	bool is_done;
	uint32_t row; /* LM_NONE in a gap */
	int64_t ts;
	int64_t end;   /* ts + dur, even for a dur of -1 */
	int64_t reach; /* the same with -1 counted as 0 */
};

static int64_t end_of(struct lm_timed_row span)
{
	int64_t end;
	if (__builtin_add_overflow(span.ts, span.dur, &end))
		return span.dur < 0 ? INT64_MIN : INT64_MAX;
	return end;
}

static int64_t distance(int64_t from, int64_t to)
{
	return (int64_t)((uint64_t)to - (uint64_t)from);
}

static void advance(struct walker *walker)
{
	const struct lm_timeline *timeline = &walker->timeline;
	bool has_span = walker->next < timeline->count;
	int64_t gap_end = has_span ? timeline->spans[walker->next].ts : INT64_MAX;
	if (timeline->fills_gaps && walker->reach < gap_end) {
		walker->row = LM_NONE;
		walker->ts = walker->reach;
		walker->end = walker->reach = gap_end;
	} else if (has_span) {
		struct lm_timed_row span = timeline->spans[walker->next++];
		walker->row = span.row;
		walker->ts = span.ts;
		walker->end = end_of(span);
		walker->reach = span.dur == -1 ? span.ts : walker->end;
	} else {
		walker->is_done = true;
	}
}

static bool starts_inside(const struct walker *inner, const struct walker *outer)
{
	return inner->ts >= outer->ts && inner->ts < outer->reach;
}

static bool overlap(const struct walker *a, const struct walker *b)
{
	int gaps = (a->row == LM_NONE) + (b->row == LM_NONE);
	return gaps < 2 &&
	       (starts_inside(a, b) || starts_inside(b, a) || (!gaps && a->ts == b->ts));
}

/* Of two that end together, a gap goes first, and otherwise b: Perfetto's order, which decides
 * what an instant at that very time is paired with. */
static bool ends_first(const struct walker *a, const struct walker *b)
{
	if (a->reach != b->reach)
		return a->reach < b->reach;
	return a->row == LM_NONE && b->row != LM_NONE;
}

bool lm_sweep_join(struct lm_timeline a, struct lm_timeline b, lm_piece_vec *out)
{
	struct walker left = { .timeline = a, .reach = INT64_MIN };
	struct walker right = { .timeline = b, .reach = INT64_MIN };
	advance(&left);
	advance(&right);
	while (!left.is_done && !right.is_done) {
		int64_t ts = LM_MAX(left.ts, right.ts), end = LM_MIN(left.end, right.end);
		struct lm_piece piece = { ts, distance(ts, end), { left.row, right.row } };
		if (overlap(&left, &right) && !lm_vec_append(out, piece))
			return false;
		advance(ends_first(&left, &right) ? &left : &right);
	}
	return true;
}

bool lm_sweep_flatten(struct lm_timeline nested, lm_piece_vec *out)
{
	LM_VEC(struct lm_timed_row) open = { 0 };
	int64_t now = INT64_MIN;
	bool ok = true;
	for (size_t i = 0; ok && i <= nested.count; i++) {
		int64_t next = i < nested.count ? nested.spans[i].ts : INT64_MAX;
		while (ok && open.count && now < next) {
			struct lm_timed_row top = *lm_vec_last(&open);
			int64_t until = LM_MIN(end_of(top), next);
			struct lm_piece piece = { now, distance(now, until), { top.row, LM_NONE } };
			ok = until <= now || lm_vec_append(out, piece);
			now = LM_MAX(now, until);
			open.count -= end_of(top) <= now;
		}
		now = next;
		ok = ok && (i == nested.count || lm_vec_append(&open, nested.spans[i]));
	}
	lm_vec_deinit(&open);
	return ok;
}
