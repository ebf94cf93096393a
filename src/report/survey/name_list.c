#include "report/survey/name_list.h"

#include "report/report_json.h"
#include "report/report_markdown.h"

#define WIDEST_THREADS 40

/* The missed families are gathered like one more topic. */
#define MISSED LM_TOPICS

static const struct {
	const char *name, *title;
} topics[LM_TOPICS] = {
	{ "gc", "Garbage collection" },
	{ "locks", "Locks and waiting" },
	{ "binder", "Binder / IPC" },
	{ "other", "Everything else" },
};

struct name_section {
	json_t *families;
	size_t left_out;
};

static json_t *make_family(const struct lm_surveyed_family *family,
			   const struct lm_catalog *catalog)
{
	json_t *masks = json_array();
	for (size_t i = 0; i < catalog->detectors.count; i++)
		if (family->sights[i] != LM_SIGHT_NONE)
			lm_json_push(&masks, json_sprintf("%s%s", catalog->detectors.items[i].name,
							  family->sights[i] == LM_SIGHT_SEEN
								  ? ""
								  : " (excluded)"));
	return json_pack("{so sI so so so so}", "family", lm_json_text(family->name), "count",
			 (json_int_t)family->count, "total_ms", lm_json_ms(family->total), "max_ms",
			 lm_json_ms(family->max), "threads",
			 lm_json_texts(family->threads.items, family->threads.count), "masks",
			 masks);
}

static bool is_missed(const struct lm_surveyed_family *family, const struct lm_catalog *catalog)
{
	for (size_t i = 0; i < catalog->detectors.count; i++)
		if (family->sights[i] != LM_SIGHT_NONE)
			return false;
	return family->topic != LM_TOPIC_OTHER;
}

static void add(struct name_section *section, const struct lm_surveyed_family *family,
		const struct lm_catalog *catalog, size_t most)
{
	if (json_array_size(section->families) < most)
		lm_json_push(&section->families, make_family(family, catalog));
	else
		section->left_out++;
}

static json_t *make_list(const struct lm_survey *survey, const struct lm_subject *subject,
			 const struct lm_catalog *catalog, const struct lm_name_filter *filter)
{
	struct name_section sections[LM_TOPICS + 1];
	for (size_t i = 0; i < LM_COUNT(sections); i++)
		sections[i] = (struct name_section){ json_array() };
	json_int_t too_short = 0;
	lm_vec_for_each(const struct lm_surveyed_family, family, &survey->families) {
		if (filter->pattern && regexec(filter->pattern, family->name, 0, NULL, 0) != 0)
			continue;
		if (lm_ms((double)family->total) < filter->least_ms) {
			too_short++;
			continue;
		}
		add(&sections[family->topic], family, catalog, filter->most);
		if (is_missed(family, catalog))
			add(&sections[MISSED], family, catalog, filter->most);
	}

	json_t *made = json_array();
	for (size_t i = 0; i < LM_TOPICS; i++)
		lm_json_push(&made, json_pack("{ss ss so sI}", "name", topics[i].name, "title",
					      topics[i].title, "families", sections[i].families,
					      "left_out", (json_int_t)sections[i].left_out));
	return json_pack("{so so so sI sI}", "process", lm_report_process(subject), "sections",
			 made, "missed", sections[MISSED].families, "missed_left_out",
			 (json_int_t)sections[MISSED].left_out, "under_min_ms", too_short);
}

int lm_name_list_create(const struct lm_subject *subject, const struct lm_catalog *catalog,
			const struct lm_name_filter *filter, struct lm_error *err, json_t **ret)
{
	struct lm_survey survey;
	int rc = lm_survey_init(&survey, subject, catalog, err);
	json_t *list = rc ? NULL : make_list(&survey, subject, catalog, filter);
	lm_survey_deinit(&survey);
	return rc ? rc : lm_json_return(list, err, ret);
}

static void render_section(const char *title, const json_t *families, double left_out,
			   const struct lm_page *page)
{
	static const struct lm_field fields[] = {
		{ "Family", "family", LM_FIELD_TEXT },
		{ "N", "count", LM_FIELD_COUNT },
		{ "Total ms", "total_ms", LM_FIELD_MS },
		{ "Max ms", "max_ms", LM_FIELD_MS },
		{ "Masks", "masks", LM_FIELD_TEXT },
		{ "Threads", "threads", LM_FIELD_TEXT, WIDEST_THREADS },
		{ 0 },
	};
	lm_page_heading(page, 2, "%s%s", title, json_array_size(families) ? "" : ": none");
	if (json_array_size(families))
		lm_page_objects(page, families, SIZE_MAX, fields);
	if (left_out > 0)
		lm_buf_printf(page->out, "… and %.0f more; --top shows them\n", left_out);
}

void lm_name_list_render(const json_t *list, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	lm_report_put_process(&text, json_object_get(list, "process"));
	lm_page_item(page, "Process", &text);
	lm_buf_deinit(&text);

	lm_json_for_each(section, json_object_get(list, "sections")) {
		render_section(lm_json_text_at(section, "title"),
			       json_object_get(section, "families"),
			       lm_json_number_at(section, "left_out"), page);
	}
	lm_page_paragraph(page, "A dash means that no mask matches. Detectors that go by structure "
				"may still see the slice, unless it is " LM_ASYNC_THREAD ".");
	render_section("Missed by the masks", json_object_get(list, "missed"),
		       lm_json_number_at(list, "missed_left_out"), page);
	double too_short = lm_json_number_at(list, "under_min_ms");
	if (too_short > 0)
		lm_page_paragraph(page,
				  "Families hidden for a small total: %.0f; --min-ms 0 shows them.",
				  too_short);
}
