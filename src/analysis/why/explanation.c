#include "analysis/why/explanation.h"

#include "analysis/full_display.h"
#include "analysis/recorded.h"

void lm_explanation_deinit(struct lm_explanation *explanation)
{
	lm_vec_deinit(&explanation->answers);
	lm_kept_deinit(&explanation->kept);
}

static int account_for(struct lm_why *why, const struct lm_occurrence *occurrence,
		       struct lm_kept *kept, struct lm_error *err, struct lm_account *ret)
{
	*ret = (struct lm_account){ occurrence->legs[0].ts, lm_occurrence_dur(occurrence) };
	return lm_causes_find(why, occurrence->legs, occurrence->count, kept, err, &ret->causes);
}

/* Many episodes share their usual occurrence. `walked` has the first answer with each. */
static int add_usual(struct lm_why *why, const struct lm_occurrence *usual, struct lm_map *walked,
		     struct lm_error *err, struct lm_explanation *explanation)
{
	struct lm_explained *answer = lm_vec_last(&explanation->answers);
	uint64_t ts = (uint64_t)usual->legs[0].ts;
	uint64_t rest = (uint64_t)lm_occurrence_dur(usual) ^ lm_pair(usual->legs[0].utid, 0);
	uint32_t first = lm_map_get(walked, ts, rest);
	if (first != LM_NONE) {
		answer->usual = explanation->answers.items[first].usual;
		return 0;
	}
	return lm_map_put(walked, ts, rest, (uint32_t)explanation->answers.count - 1)
		       ? account_for(why, usual, &explanation->kept, err, &answer->usual)
		       : lm_fail_memory(err);
}

int lm_explain(struct lm_why *why, const struct lm_episodes *episodes, size_t top,
	       struct lm_error *err, struct lm_explanation *explanation)
{
	const struct lm_subject *subject = why->subject;
	struct lm_kept *kept = &explanation->kept;
	explanation->episode_count = episodes->list.count;
	explanation->start_ts = subject->start_ts;
	explanation->is_android = lm_is_android(subject) || subject->frames.list.count;
	explanation->lacks_wakeups =
		why->walk.clues.from != INT64_MAX && !why->walk.clues.has_wakeups;
	explanation->has_unplaced_misses = episodes->has_unplaced_misses;
	explanation->longer_name = lm_why_keep(why, kept, episodes->longer_name);
	explanation->longer_dur = episodes->longer_dur;

	struct lm_map walked = { 0 };
	int rc = 0;
	for (size_t i = 0; !rc && i < LM_MIN(top, episodes->list.count); i++) {
		const struct lm_episode *episode = &episodes->list.items[i];
		struct lm_explained answer = {
			.kind = episode->kind,
			.name = lm_why_keep(why, kept, episode->name),
			.who = lm_why_who(why, kept, episode->slow.legs[0].utid),
			.slice = episode->slice,
			.id = episode->id,
			.lost = episode->lost,
			.full_display = episode->launch
						? lm_time_to_full_display(subject, episode->launch)
						: 0,
			.is_unfinished = episode->slice != LM_NONE &&
					 subject->trace->slices.dur[episode->slice] < 0,
			.beat = episode->beat,
		};
		rc = account_for(why, &episode->slow, kept, err, &answer.slow);
		if (!rc && !lm_vec_append(&explanation->answers, answer))
			rc = lm_fail_memory(err);
		if (!rc && episode->usual.count)
			rc = add_usual(why, &episode->usual, &walked, err, explanation);
	}
	lm_map_deinit(&walked);
	return rc;
}
