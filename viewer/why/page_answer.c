/* page_answer.c - the page's questions. Each is answered as `lagmap why` prints it, with the pieces
 * of its critical path. */
#include "analysis/samples.h"
#include "analysis/why/question.h"
#include "page_trace.h"
#include "report/why_json.h"
#include "report/why_view.h"
#include "retrace/sampled.h"

/* The numbers are records. A cause is its kind, its time and the start of its longest piece. A
 * piece is its start, its end, its culprit, its kind and its way. A way is the one before it, the
 * thread that waited, and its link. */
enum answer_part {
	WORDS,
	CAUSES,
	PIECES,
	WAYS,
	ANSWER_PARTS,
};

LM_FROM_PAGE(answer) void page_answer(enum answer_part part, const char *bytes, size_t size);

/* It only serves keys of the JSON that the page does not show. */
const struct lm_sampled *lm_sampled_create(const struct lm_trace *trace,
					   const struct lm_keyed *begin, const struct lm_keyed *end,
					   struct lm_arena *arena)
{
	static const struct lm_sampled none;
	(void)trace, (void)begin, (void)end, (void)arena;
	return &none;
}

static const char *key_of(const char *name, const struct lm_origin *origin)
{
	return origin->path && strcmp(origin->location, name) == 0 ? origin->path : name;
}

/* As lm_report_place does with a checkout at hand. */
static void place(const struct lm_listed_cause *listed)
{
	const struct lm_cause *cause = listed->cause;
	json_t *places = json_object_get(listed->json, "places");
	for (size_t i = cause->stack.count; i-- && !json_array_size(places);)
		lm_page_places(key_of(cause->stack.items[i], &cause->origin), "location", places);
	if (cause->hop_count)
		lm_page_places(cause->via[cause->hop_count - 1].lock, "owner", places);
	for (size_t i = 0; i < cause->hop_count; i++) {
		places = json_object_get(json_array_get(json_object_get(listed->json, "via"), i),
					 "places");
		if (listed->shared_hops >> i & 1)
			continue;
		lm_page_places(key_of(cause->via[i].section, &cause->via[i].origin), "location",
			       places);
		lm_page_places(cause->via[i].lock, "owner", places);
		lm_page_places(cause->via[i].lock, "blocked", places);
	}
}

static double number_of(uint32_t id)
{
	return id == LM_NONE ? -1.0 : id;
}

#define PUT(out, ...) \
	lm_buf_append(out, (struct lm_span){ (const char *)(const double[]){ __VA_ARGS__ }, \
					     sizeof((const double[]){ __VA_ARGS__ }) })

static void send(const json_t *document, const struct lm_causes *causes, size_t shown,
		 const struct lm_walk *walk)
{
	struct lm_buf parts[ANSWER_PARTS] = { 0 };
	lm_why_render(document, &(struct lm_page){ &parts[WORDS] });
	for (const struct lm_cause *cause = causes->items; cause < causes->items + shown; cause++)
		PUT(&parts[CAUSES], cause->kind, (double)cause->dur, (double)cause->longest_ts);
	lm_vec_for_each(const struct lm_path_piece, piece, &walk->pieces)
		PUT(&parts[PIECES], (double)piece->ts, (double)piece->end, number_of(piece->utid),
		    piece->verdict.kind, number_of(piece->way));
	lm_vec_for_each(const struct lm_way, way, &walk->ways)
		PUT(&parts[WAYS], number_of(way->before), number_of(way->utid), way->link);
	for (enum answer_part part = 0; part < ANSWER_PARTS; part++) {
		lm_need(!parts[part].failed);
		page_answer(part, parts[part].data, parts[part].size);
		lm_buf_deinit(&parts[part]);
	}
}

static void explain(struct lm_episode episode, bool is_brief)
{
	struct lm_why *why = &lm_page_trace.why;
	const struct lm_episodes one = { { &episode, 1 },
					 lm_page_trace.episodes.has_unplaced_misses };
	struct lm_explanation explanation = { 0 };
	struct lm_placing_job job = { 0 };
	struct lm_error err;
	lm_need(!lm_explain(why, &one, 1, &err, &explanation) &&
		lm_walk_legs(&why->walk, episode.slow.legs, episode.slow.count));
	json_t *answer = lm_why_answer(&explanation, explanation.answers.items, is_brief, &job);
	lm_vec_for_each(const struct lm_listed_cause, listed, &job.causes)
		place(listed);
	send(json_pack("{s[o] so}", "answers", answer, "missing", lm_why_missing(&explanation)),
	     &explanation.answers.items->slow.causes,
	     json_array_size(json_object_get(answer, "causes")), &why->walk);
	lm_vec_deinit(&job.causes);
	lm_explanation_deinit(&explanation);
	lm_page_json_reset();
}

LM_TO_PAGE(episode) void lm_page_ask_episode(bool is_brief, uint32_t place);
void lm_page_ask_episode(bool is_brief, uint32_t place)
{
	explain(lm_page_trace.episodes.list.items[place], is_brief);
}

LM_TO_PAGE(slice) void lm_page_ask_slice(bool is_brief, uint32_t slice);
void lm_page_ask_slice(bool is_brief, uint32_t slice)
{
	struct lm_episode episode;
	lm_need(lm_episode_of_slice(&lm_page_trace.why, slice, &episode));
	explain(episode, is_brief);
}

LM_TO_PAGE(range) void lm_page_ask_range(bool is_brief, uint32_t utid, double from, double to);
void lm_page_ask_range(bool is_brief, uint32_t utid, double from, double to)
{
	explain(lm_episode_of_stretch(&lm_page_trace.why, utid, (int64_t)from, (int64_t)to),
		is_brief);
}
