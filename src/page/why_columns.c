/* why_columns.c - the episodes, the frames, and what else the walk reads of a trace.
 *
 * viewer/why/page_trace.c makes a trace of these columns again, for the same walk in the page.
 */
#include "analysis/recorded.h"
#include "analysis/why/question.h"
#include "page/parts.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `type` and `item` are a declaration
#define PACK_EACH(name, coding, type, item, list, value) \
	do { \
		lm_vec_for_each(const type, item, list) \
			lm_pack_put(pack, value); \
		lm_pack_end(pack, name, LM_CODING_##coding); \
	} while (0)
// NOLINTEND(bugprone-macro-parentheses)

static int64_t text_of(struct lm_pack *pack, const char *text)
{
	return lm_pack_text(pack, text ? lm_intern_text(pack->pool.strings, text) : LM_STR_NULL);
}

static int64_t time_or_null(const struct lm_pack *pack, int64_t ts)
{
	return ts == LM_UNKNOWN_TIME ? LM_PACK_NULL : lm_pack_time(pack, ts);
}

static void pack_subject(struct lm_pack *pack, const struct lm_subject *subject)
{
	PACK_EACH("load.process", PLAIN, struct lm_thread_load, thread, &subject->threads,
		  thread->process);
#define PACK_PROCESSES(name, value) \
	PACK_EACH("load." name, PLAIN, struct lm_process_load, process, &subject->processes, value)
	PACK_PROCESSES("name", text_of(pack, process->name));
	PACK_PROCESSES("pid", process->pid);
	PACK_PROCESSES("upid", lm_pack_id(process->upid));
	PACK_PROCESSES("main_utid", lm_pack_id(process->main_utid));
#define PACK_LAUNCHES(name, value) \
	PACK_EACH("launch." name, PLAIN, struct lm_launch, launch, &subject->launches, value)
	PACK_LAUNCHES("ts", lm_pack_time(pack, launch->ts));
	PACK_LAUNCHES("dur", launch->dur);
	PACK_LAUNCHES("process",
		      launch->process ? launch->process - subject->processes.items : LM_PACK_NULL);
#define PACK_FRAMES(name, coding, value) \
	PACK_EACH("drawn." name, coding, struct lm_drawn_frame, frame, &subject->frames.list, value)
	PACK_FRAMES("id", DELTA, frame->id);
	PACK_FRAMES("upid", PLAIN, frame->upid);
	PACK_FRAMES("ts", DELTA, lm_pack_time(pack, frame->ts));
	PACK_FRAMES("budget", PLAIN, LM_MAX(frame->deadline - frame->ts, 0));
	PACK_FRAMES("dur", PLAIN, LM_MAX(frame->end - frame->ts, 0));
	PACK_FRAMES("is_late", PLAIN, frame->is_late);
	PACK_FRAMES("is_estimate", PLAIN, frame->origin != LM_FRAME_FROM_TIMELINE);
	PACK_FRAMES("slice", DELTA, lm_pack_id(frame->slice));
	PACK_FRAMES("ui", DELTA, lm_pack_id(frame->ui.slice));
	PACK_FRAMES("render", DELTA, lm_pack_id(frame->render.slice));
}

static void pack_trace_facts(struct lm_pack *pack, const struct lm_why *why,
			     const struct lm_asked *asked)
{
	const struct lm_subject *subject = why->subject;
	const struct lm_trace *trace = subject->trace;
	struct lm_stats *stats = &trace->source->stats;
	const int64_t facts[] = { lm_pack_time(pack, subject->start_ts),
				  lm_pack_time(pack, trace->end_ts),
				  trace->sample_period,
				  lm_is_android(subject),
				  lm_stats_total(stats, LM_STAT_FTRACE_OVERWRITTEN) > 0,
				  asked->episodes.has_unplaced_misses };
	for (size_t i = 0; i < LM_COUNT(facts); i++)
		lm_pack_put(pack, facts[i]);
	for (size_t kind = 0; kind < LM_EVENT_KINDS; kind++)
		lm_pack_put(pack, trace->event_counts[kind] > 0);
	lm_pack_end(pack, "facts", LM_CODING_PLAIN);
	lm_pack_put(pack, text_of(pack, why->names.temp_prefix));
	lm_pack_end(pack, "temp_prefix", LM_CODING_PLAIN);
#define PACK_GAPS(name, value) \
	PACK_EACH("gap." name, PLAIN, struct lm_stat_count, gap, &stats->gaps, value)
	PACK_GAPS("from", time_or_null(pack, gap->from));
	PACK_GAPS("to", time_or_null(pack, gap->to));
	PACK_GAPS("cpu", gap->index);
	lm_pack_table(pack, "signs", &trace->signs.table, "ts utid cpu sign");
	lm_pack_table(pack, "spurious_wakeups", &trace->spurious_wakeups.table, "ts utid");
	lm_pack_table(pack, "io_waits", &trace->io_waits.table, "thread_state_id request is_own");
}

/* Its times follow each other, so they have a column of their own. */
static void put_legs(struct lm_pack *pack, const struct lm_occurrence *occurrence, bool are_times)
{
	if (!are_times)
		lm_pack_put(pack, (int64_t)occurrence->count);
	for (const struct lm_leg *leg = occurrence->legs;
	     leg < occurrence->legs + occurrence->count; leg++) {
		const int64_t times[] = { lm_pack_time(pack, leg->ts),
					  lm_pack_time(pack, leg->end) };
		const int64_t rest[] = { lm_pack_id(leg->utid), leg->awaits_work,
					 leg->is_handed_over,	leg->is_settled,
					 leg->verdict.kind,	leg->verdict.reason };
		for (size_t i = 0; i < (are_times ? LM_COUNT(times) : LM_COUNT(rest)); i++)
			lm_pack_put(pack, are_times ? times[i] : rest[i]);
	}
}

static void pack_episodes(struct lm_pack *pack, const struct lm_subject *subject,
			  const struct lm_episodes *episodes)
{
#define PACK_EPISODES(name, coding, value) \
	PACK_EACH("episode." name, coding, struct lm_episode, episode, &episodes->list, value)
	PACK_EPISODES("kind", PLAIN, episode->kind);
	PACK_EPISODES("name", DELTA, lm_pack_text(pack, episode->name));
	PACK_EPISODES("slice", DELTA, lm_pack_id(episode->slice));
	PACK_EPISODES("id", DELTA, LM_MAX(episode->id, LM_PACK_NULL));
	PACK_EPISODES("lost", PLAIN, episode->lost);
	PACK_EPISODES("launch", PLAIN,
		      episode->launch ? episode->launch - subject->launches.items : LM_PACK_NULL);
	PACK_EPISODES("period", PLAIN, episode->beat.period);
	PACK_EPISODES("p90", PLAIN, episode->beat.p90);
	PACK_EPISODES("p99", PLAIN, episode->beat.p99);
	PACK_EPISODES("max", PLAIN, episode->beat.max);
	PACK_EPISODES("cycles", PLAIN, episode->beat.cycles);
	PACK_EPISODES("late", PLAIN, episode->beat.late);
	for (int are_times = 0; are_times < 2; are_times++) {
		lm_vec_for_each(const struct lm_episode, episode, &episodes->list) {
			put_legs(pack, &episode->slow, are_times);
			put_legs(pack, &episode->usual, are_times);
		}
		lm_pack_end(pack, are_times ? "episode.times" : "episode.legs",
			    are_times ? LM_CODING_DELTA : LM_CODING_PLAIN);
	}
}

/* The pack's origins, then each name by itself. */
static int list_names(const struct lm_pack *pack, struct lm_trace *trace, struct lm_arena *arena,
		      struct lm_error *err, struct lm_origins *names)
{
	bool *is_listed = lm_arena_alloc(arena, lm_strings_count(trace->strings));
	struct lm_arg_list args = { 0 };
	int rc = is_listed ? 0 : lm_fail_memory(err);
	for (size_t i = 0; !rc && i < pack->origins.count; i++) {
		uint32_t slice = pack->origins.items[i].slice;
		struct lm_origin origin = { lm_str_text(trace->strings,
							trace->slices.name[slice]) };
		rc = lm_origin_read(trace, slice, &args, arena, err, &origin);
		if (!rc && !lm_vec_append(&names->list, origin))
			rc = lm_fail_memory(err);
	}
	for (uint32_t slice = 0; !rc && slice < trace->slices.table.count; slice++) {
		lm_str name = trace->slices.name[slice];
		if (!name || is_listed[name])
			continue;
		is_listed[name] = true;
		struct lm_origin origin = { lm_str_text(trace->strings, name) };
		if (!lm_vec_append(&names->list, origin))
			rc = lm_fail_memory(err);
	}
	lm_arg_list_deinit(&args);
	return rc;
}

/* The page has no checkout, so it carries the places of all names. */
static int pack_places(struct lm_pack *pack, const struct lm_timeline *timeline,
		       const struct lm_subject *subject, struct lm_error *err)
{
	const struct lm_placing_job job = { timeline->repeats->catalog, NULL,
					    timeline->result->process_name,
					    timeline->result->has_method_names };
	struct lm_arena arena = { 0 };
	struct lm_origins names = { 0 };
	json_t *rows = NULL;
	int rc = list_names(pack, subject->trace, &arena, err, &names);
	if (!rc)
		rc = lm_report_place_names(&job, &names, err, &rows);
	for (size_t i = 0; i < json_array_size(rows); i++) {
		const json_t *row = json_array_get(rows, i);
		const json_t *places = json_object_get(row, "places");
		size_t name = (size_t)json_integer_value(json_object_get(row, "name"));
		for (size_t at = 0; name < names.list.count && at < json_array_size(places); at++) {
			const json_t *place = json_array_get(places, at);
			lm_pack_put(pack, name < pack->origins.count
						  ? pack->origins.items[name].key
						  : text_of(pack, names.list.items[name].location));
			lm_pack_put(pack, text_of(pack, lm_json_text_at(place, "role")));
			lm_pack_put(pack, text_of(pack, lm_json_text_at(place, "symbol")));
			lm_pack_put(pack, text_of(pack, lm_json_text_at(place, "file")));
			lm_pack_put(pack, json_integer_value(json_object_get(place, "line")));
			lm_pack_put(pack, json_is_true(json_object_get(place, "exact")));
		}
	}
	lm_pack_end(pack, "places", LM_CODING_PLAIN);
	json_decref(rows);
	lm_vec_deinit(&names.list);
	lm_arena_deinit(&arena);
	return rc ? rc : lm_pack_sites(pack, timeline->why, job, err);
}

static json_t *list_words(const char *const *words, size_t count)
{
	json_t *list = json_array();
	for (size_t i = 0; i < count; i++)
		lm_json_push(&list, lm_json_text(words[i]));
	return list;
}

int lm_pack_why(struct lm_pack *pack, const struct lm_timeline *timeline, struct lm_error *err,
		json_t **ret)
{
	struct lm_why *why = timeline->why;
	const struct lm_question question = { .top = SIZE_MAX };
	struct lm_asked asked = { 0 };
	int rc = lm_ask(why, timeline->repeats->catalog->settings, &question, err, &asked);
	rc = rc == LM_ENOANSWER ? 0 : rc;
	size_t answers = asked.episodes.list.count;
	if (!rc && !lm_episodes_of_frames(why, NULL, LM_ANY_FRAME, &asked.episodes))
		rc = lm_fail_memory(err);
	if (!rc) {
		pack_subject(pack, why->subject);
		pack_trace_facts(pack, why, &asked);
		pack_episodes(pack, why->subject, &asked.episodes);
		rc = pack_places(pack, timeline, why->subject, err);
	}
	if (!rc)
		*ret = json_pack("{sI sb so so so}", "answers", (json_int_t)answers, "stands_in",
				 asked.stands_in, "episodes",
				 list_words(lm_episode_kind_names, LM_EPISODE_KINDS), "causes",
				 list_words(lm_cause_kind_names, LM_CAUSE_KINDS), "links",
				 list_words(lm_link_names, LM_LINKS));
	lm_asked_deinit(&asked);
	return rc;
}
