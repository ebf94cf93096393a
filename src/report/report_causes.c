#include "report/report_causes.h"

#include "analysis/family.h"
#include "report/report_measures.h"
#include "report/why_json.h"
#include "report/why_view.h"
#include "report/why_words.h"

#define MOST_CAUSES 20
/* Of all episodes' time; a smaller cause is shown only if asked for. */
#define LEAST_SHOWN_SHARE 0.02

struct ranked_cause {
	const struct lm_result *result;
	const struct lm_explained *answer;
};

static bool is_worse(struct ranked_cause a, struct ranked_cause b)
{
	bool a_is_episode = a.result->explanation.episode_count;
	if (!b.answer || a_is_episode != (b.result->explanation.episode_count > 0))
		return a_is_episode || !b.answer;
	return a.answer->lost != b.answer->lost ? a.answer->lost > b.answer->lost
						: a.answer->slow.dur > b.answer->slow.dur;
}

/* The launch of each repeat is one story, and is told once. */
static bool is_told(struct ranked_cause pick, const struct ranked_cause *told, size_t count,
		    const char *prefix)
{
	struct lm_buf names[2] = { 0 };
	lm_family(&names[0], lm_span_of(pick.answer->name), prefix);
	bool is = count && !pick.result->explanation.episode_count;
	for (size_t i = 0; i < count && !is; i++) {
		names[1].size = 0;
		lm_family(&names[1], lm_span_of(told[i].answer->name), prefix);
		is = told[i].answer == pick.answer ||
		     (told[i].result != pick.result && told[i].answer->kind == pick.answer->kind &&
		      lm_span_equal(lm_buf_span(&names[0]), lm_buf_span(&names[1])));
	}
	lm_buf_deinit(&names[0]);
	lm_buf_deinit(&names[1]);
	return is;
}

static json_t *make_episodes(struct lm_placing_job *job, const struct lm_result **ret_worst)
{
	struct ranked_cause told[LM_WORST_EPISODES] = { 0 };
	json_t *episodes = json_array();
	for (size_t count = 0; count < LM_WORST_EPISODES; count++) {
		lm_vec_for_each(struct lm_result *const, result, &job->repeats->results)
			lm_vec_for_each(const struct lm_explained, answer,
					&(*result)->explanation.answers) {
				const struct ranked_cause pick = { *result, answer };
				if (is_worse(pick, told[count]) &&
				    !is_told(pick, told, count,
					     job->catalog->settings->temp_prefix))
					told[count] = pick;
			}
		if (!told[count].answer)
			break;
		json_t *made = lm_why_answer(&told[count].result->explanation, told[count].answer,
					     true, job);
		lm_json_set(&made, "trace", lm_json_text(told[count].result->trace));
		lm_json_push(&episodes, made);
	}
	*ret_worst = told[0].result;
	return episodes;
}

/* The cause of the longest piece, with what holds for the whole row in place of its own. */
static json_t *make_cause(struct lm_merged *merged, const struct lm_merged_row *row,
			  struct lm_placing_job *job)
{
	static const char *const of_one_piece[] = { "cpu", "core", "mhz", "sections" };
	json_t *made = lm_why_cause(row->worst->cause, job), *sum = lm_report_measured(merged, row);
	for (size_t i = 0; i < LM_COUNT(of_one_piece); i++)
		json_object_del(made, of_one_piece[i]);
	lm_json_set(&made, "ms", lm_json_number(row->metric));
	if (row->worst->cause->function_count)
		lm_json_set(&made, "functions", lm_why_functions(row->worst->cause, row->metric));
	lm_json_set(&made, "thread", lm_json_text(lm_json_text_at(sum, "culprit")));
	lm_json_set(&made, "section", lm_json_text(lm_json_text_at(sum, "section")));
	lm_json_set(&made, "stack", json_pack("[O*]", json_object_get(sum, "section")));
	lm_json_set(&made, "values", json_incref(json_object_get(sum, "values")));
	json_decref(sum);
	return made;
}

static json_t *make_causes(struct lm_placing_job *job)
{
	struct lm_merged merged;
	json_t *causes =
		lm_merged_init(&merged, job->repeats, LM_MERGE_MEASURES + LM_MEASURED_CAUSES)
			? json_array()
			: NULL;
	lm_vec_for_each(const struct lm_merged_row, row, &merged.rows)
		if (causes && row->worst->cause && json_array_size(causes) < MOST_CAUSES)
			lm_json_push(&causes, make_cause(&merged, row, job));
	lm_merged_deinit(&merged);
	return causes;
}

json_t *lm_report_causes(struct lm_placing_job *job)
{
	size_t count = 0;
	double ms = 0;
	lm_vec_for_each(struct lm_result *const, result, &job->repeats->results) {
		count += (*result)->explanation.episode_count;
		ms += lm_ms((double)(*result)->episodes_dur) / (double)job->repeats->results.count;
	}
	const struct lm_result *worst;
	json_t *made = json_pack("{sI so so}", "episode_count", (json_int_t)count, "episodes_ms",
				 lm_json_number(ms), "episodes", make_episodes(job, &worst));
	lm_json_set(&made, "causes", make_causes(job));
	lm_json_set(&made, "missing", worst ? lm_why_missing(&worst->explanation) : json_array());
	return made;
}

static void render_totals(const json_t *report, size_t most, const struct lm_page *page)
{
	const json_t *causes = json_object_get(report, "causes");
	double whole = lm_json_number_at(report, "episodes_ms"),
	       runs = lm_json_number_at(report, "runs");
	struct lm_buf text = { 0 };
	lm_put_duration(&text, whole);
	lm_page_heading(page, 2, "What adds up to most over all %.0f episodes (%s%s)",
			lm_json_number_at(report, "episode_count"), lm_buf_text(&text),
			runs > 1 ? " in the mean repeat" : "");
	lm_page_break(page);
	page->out->failed |= text.failed;
	lm_buf_deinit(&text);
	for (size_t i = 0; i < LM_MIN(json_array_size(causes), most ? most : LM_CAUSES_SHOWN + 1);
	     i++) {
		const json_t *cause = json_array_get(causes, i);
		if (most || !i || lm_json_number_at(cause, "ms") >= LEAST_SHOWN_SHARE * whole)
			lm_why_render_cause(cause, json_object_get(report, "process"), whole, page);
	}
}

bool lm_report_render_causes(const json_t *report, size_t most, const struct lm_page *page)
{
	const json_t *episodes = json_object_get(report, "episodes");
	double count = lm_json_number_at(report, "episode_count");
	if (!json_is_array(episodes))
		return false;
	if (count > 0)
		lm_page_heading(page, 2, "%s",
				count == 1			 ? "The one episode"
				: json_array_size(episodes) == 1 ? "The worst episode"
								 : "The worst episodes");
	else
		lm_why_render_stand_in(json_array_get(episodes, 0), page);
	lm_json_for_each(episode, episodes)
		lm_why_render_answer(episode, lm_json_number_at(report, "runs") > 1, page);
	if (json_array_size(json_object_get(report, "causes")) && (count > 1 || most))
		render_totals(report, most, page);
	return true;
}
