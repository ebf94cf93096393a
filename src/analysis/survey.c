#include "analysis/survey.h"

#include "analysis/names.h"
#include "base/duration.h"
#include "base/sort.h"

static const char *const topic_words[LM_TOPIC_OTHER][6] = {
	[LM_TOPIC_GC] = { "gc", "garbage", "collection", "allocating", "heap" },
	[LM_TOPIC_LOCKS] = { "contention", "monitor", "locked", "mutex", "futex" },
	[LM_TOPIC_BINDER] = { "binder", "transact", "ipc" },
};

struct surveyor {
	struct lm_survey *survey;
	const struct lm_subject *subject;
	const struct lm_catalog *catalog;
	struct lm_names names;
	struct lm_map families; /* (family, is_async) to its place */
	struct lm_map known;	/* (name, utid) to the same, once the masks were tried on them */
	struct lm_map threads;	/* (place, thread's name): listed already */
};

static enum lm_topic topic_of(const char *name)
{
	for (enum lm_topic topic = 0; topic < LM_TOPIC_OTHER; topic++)
		for (const char *const *word = topic_words[topic]; *word; word++)
			if (strcasestr(name, *word))
				return topic;
	return LM_TOPIC_OTHER;
}

/* LM_NONE when out of memory. */
static uint32_t find_family(struct surveyor *surveyor, lm_str name, bool is_async)
{
	struct lm_survey *survey = surveyor->survey;
	lm_str folded = lm_names_family(&surveyor->names, name);
	uint32_t place = lm_map_get(&surveyor->families, folded, is_async);
	if (place != LM_NONE || !folded)
		return place;
	const char *text = lm_str_text(surveyor->names.strings, folded);
	struct lm_surveyed_family family = {
		.name = text,
		.is_async = is_async,
		.topic = is_async ? LM_TOPIC_OTHER : topic_of(text),
		.sights = lm_arena_alloc(&survey->arena, surveyor->catalog->detectors.count + 1),
	};
	place = (uint32_t)survey->families.count;
	bool has_room = family.sights && lm_vec_append(&survey->families, family) &&
			lm_map_put(&surveyor->families, folded, is_async, place);
	return has_room ? place : LM_NONE;
}

static void try_masks(const struct lm_catalog *catalog, const char *name, const char *thread,
		      uint8_t *sights)
{
	for (size_t i = 0; i < catalog->detectors.count; i++) {
		const struct lm_detector *detector = &catalog->detectors.items[i];
		if (detector->is_off || (!lm_detector_matches(detector, LM_MASK_NAME, name) &&
					 !lm_detector_matches(detector, LM_MASK_THREAD, thread)))
			continue;
		bool is_skipped = lm_detector_matches(detector, LM_MASK_SKIP, name);
		sights[i] = LM_MAX(sights[i], is_skipped ? LM_SIGHT_EXCLUDED : LM_SIGHT_SEEN);
	}
}

/* For the first slice of a name on a thread. LM_NONE when out of memory. */
static uint32_t meet(struct surveyor *surveyor, lm_str name, uint32_t utid)
{
	struct lm_strings *strings = surveyor->names.strings;
	bool is_async = utid == LM_NONE;
	uint32_t place = find_family(surveyor, name, is_async);
	lm_str thread = is_async ? lm_intern_text(strings, LM_ASYNC_THREAD)
				 : lm_subject_thread_name(surveyor->subject, utid);
	if (place == LM_NONE || !thread)
		return LM_NONE;
	struct lm_surveyed_family *family = &surveyor->survey->families.items[place];
	if (!is_async)
		try_masks(surveyor->catalog, lm_str_text(strings, name),
			  lm_str_text(strings, thread), family->sights);
	bool has_room = lm_map_get(&surveyor->threads, place, thread) != LM_NONE ||
			(lm_map_put(&surveyor->threads, place, thread, 0) &&
			 lm_vec_append(&family->threads, lm_str_text(strings, thread)));
	return has_room && lm_map_put(&surveyor->known, name, utid, place) ? place : LM_NONE;
}

static bool add_slice(struct surveyor *surveyor, uint32_t slice)
{
	const struct lm_trace *trace = surveyor->subject->trace;
	lm_str name = lm_names_shown(&surveyor->names, trace->slices.name[slice]);
	uint32_t utid = lm_slice_utid(trace, slice);
	uint32_t place = lm_map_get(&surveyor->known, name, utid);
	place = place == LM_NONE ? meet(surveyor, name, utid) : place;
	if (place == LM_NONE)
		return false;
	struct lm_surveyed_family *family = &surveyor->survey->families.items[place];
	int64_t dur = LM_MAX(trace->slices.dur[slice], 0);
	family->count++;
	family->total = lm_add_time(family->total, dur);
	family->max = LM_MAX(family->max, dur);
	return true;
}

static int compare_families(const void *left, const void *right)
{
	const struct lm_surveyed_family *a = left, *b = right;
	int order = LM_ORDER(b->total, a->total);
	order = order ? order : strcmp(a->name, b->name);
	return order ? order : a->is_async - b->is_async;
}

int lm_survey_init(struct lm_survey *survey, const struct lm_subject *subject,
		   const struct lm_catalog *catalog, struct lm_error *err)
{
	*survey = (struct lm_survey){ 0 };
	struct surveyor surveyor = { .survey = survey, .subject = subject, .catalog = catalog };
	bool has_room = lm_names_init(&surveyor.names, subject->trace->strings,
				      catalog->settings->temp_prefix);
	for (size_t i = 0; has_room && i < subject->slices.count; i++)
		has_room = add_slice(&surveyor, subject->slices.items[i]);
	has_room = has_room && !lm_names_failed(&surveyor.names);
	lm_names_deinit(&surveyor.names);
	lm_map_deinit(&surveyor.families);
	lm_map_deinit(&surveyor.known);
	lm_map_deinit(&surveyor.threads);
	if (!has_room)
		return lm_fail_memory(err);

	lm_vec_for_each(struct lm_surveyed_family, family, &survey->families)
		lm_vec_sort(&family->threads, lm_order_texts);
	lm_vec_sort(&survey->families, compare_families);
	return 0;
}

void lm_survey_deinit(struct lm_survey *survey)
{
	lm_vec_for_each(struct lm_surveyed_family, family, &survey->families)
		lm_vec_deinit(&family->threads);
	lm_vec_deinit(&survey->families);
	lm_arena_deinit(&survey->arena);
}
