#include "sql/sweep.h"

#include "wire/span.h"

struct swept_span {
	int64_t ts;
	int64_t end;	      /* ts + dur, even for a dur of -1 */
	int64_t reach;	      /* the same, but never before ts */
	uint32_t row;	      /* LM_NONE for a gap */
	bool follows_instant; /* a gap whose first moment a span of no length has taken */
};

/* Goes over a timeline's spans and the gaps that count, in the order of their starts. */
struct walker {
	struct lm_sweep_input timeline;
	size_t next;
	int64_t covered; /* the furthest reach so far */
	struct swept_span at;
	bool is_done;
	LM_VEC(struct swept_span) passed; /* those that the other side may yet overlap */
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
	const struct lm_sweep_input *timeline = &walker->timeline;
	bool has_span = walker->next < timeline->count;
	int64_t ts = has_span ? timeline->spans[walker->next].ts : INT64_MAX;
	if (timeline->fills_gaps && walker->covered < ts) {
		walker->at =
			(struct swept_span){ walker->covered, ts, ts, LM_NONE,
					     walker->next && walker->at.ts == walker->covered };
	} else if (has_span) {
		struct lm_timed_row span = timeline->spans[walker->next++];
		walker->at =
			(struct swept_span){ ts, end_of(span), LM_MAX(ts, end_of(span)), span.row };
	} else {
		walker->is_done = true;
	}
	walker->covered = LM_MAX(walker->covered, walker->at.reach);
}

/* Of two that start together or overlap: whether `a` is a gap that leaves `b` no unmatched part.
 * An instant that met an instant has none; a span that never ended does. */
static bool gap_misses(struct swept_span a, struct swept_span b)
{
	return a.row == LM_NONE && (b.row == LM_NONE || (a.follows_instant && b.end == a.ts));
}

/* Pairs the stretch that a side is at with those of the other that began before it. Each of those
 * gives a piece or is dropped, so the cost is that of the result. */
static bool pair_next(struct walker sides[2], size_t side, lm_piece_vec *out)
{
	struct walker *own = &sides[side], *other = &sides[!side];
	struct swept_span at = own->at;
	size_t kept = 0;
	lm_vec_for_each(const struct swept_span, earlier, &other->passed) {
		if (earlier->ts < at.ts && earlier->reach <= at.ts)
			continue;
		struct lm_piece piece = { at.ts, distance(at.ts, LM_MIN(at.end, earlier->end)) };
		piece.rows[side] = at.row;
		piece.rows[!side] = earlier->row;
		if (!gap_misses(at, *earlier) && !gap_misses(*earlier, at) &&
		    !lm_vec_append(out, piece))
			return false;
		other->passed.items[kept++] = *earlier;
	}
	other->passed.count = kept;
	advance(own);
	bool is_needed = !other->is_done && (other->at.ts == at.ts || other->at.ts < at.reach);
	return !is_needed || lm_vec_append(&own->passed, at);
}

bool lm_sweep_join(struct lm_sweep_input a, struct lm_sweep_input b, struct lm_stop *stop,
		   lm_piece_vec *out)
{
	struct walker sides[2] = { { a, .covered = INT64_MIN }, { b, .covered = INT64_MIN } };
	advance(&sides[0]);
	advance(&sides[1]);
	bool ok = true;
	while (ok) {
		size_t side =
			sides[0].is_done || (!sides[1].is_done && sides[1].at.ts < sides[0].at.ts);
		if (sides[side].is_done || (sides[!side].is_done && !sides[!side].passed.count))
			break;
		ok = !lm_stop_after(stop, sides[!side].passed.count + 1) &&
		     pair_next(sides, side, out);
	}
	lm_vec_deinit(&sides[0].passed);
	lm_vec_deinit(&sides[1].passed);
	return ok;
}

bool lm_sweep_flatten(struct lm_sweep_input nested, lm_piece_vec *out)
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
