#include "mark/mark_list.h"

#include "base/words.h"

static json_t *make_site(const struct lm_mark *mark)
{
	static const char *const sources[] = {
		[LM_MARK_APPLICATION] = "manifest, lifecycle",
		[LM_MARK_ACTIVITY] = "manifest, lifecycle",
		[LM_MARK_SET_CONTENT] = "api",
		[LM_MARK_API] = "api",
		[LM_MARK_COMPOSABLE] = "call-from-setContent",
		[LM_MARK_ANR] = "anr",
	};
	return json_pack("{so sI so so ss sb so sb}", "file", lm_json_text(mark->file->path),
			 "line", (json_int_t)mark->line, "symbol", lm_json_text(mark->subject),
			 "marker", lm_json_text(mark->name), "source", sources[mark->kind],
			 "applicable", !mark->reason, "reason", lm_json_text(mark->reason),
			 "applied", mark->was_applied);
}

json_t *lm_mark_list_plan(const struct lm_mark_plan *plan, bool was_applied)
{
	json_t *sites = json_array();
	json_int_t applied = 0;
	lm_vec_for_each(const struct lm_mark, mark, &plan->marks) {
		lm_json_push(&sites, make_site(mark));
		applied += mark->was_applied;
	}
	return json_pack("{so so sI so so}", "module", lm_json_text(plan->module), "sites", sites,
			 "more", (json_int_t)plan->more, "notes",
			 lm_json_texts(plan->notes.items, plan->notes.count), "applied",
			 was_applied ? json_integer(applied) : json_null());
}

json_t *lm_mark_list_removal(const struct lm_removal *removal)
{
	json_t *removed = json_array(), *kept = json_array();
	lm_vec_for_each(const struct lm_removed, file, &removal->removed)
		lm_json_push(&removed, json_pack("{so sI}", "file", lm_json_text(file->path),
						 "lines", (json_int_t)file->lines));
	lm_vec_for_each(const struct lm_kept_text, line, &removal->kept)
		lm_json_push(&kept,
			     json_pack("{so sI ss}", "file", lm_json_text(line->path), "line",
				       (json_int_t)line->line, "reason", line->reason));
	return json_pack("{so so}", "removed", removed, "kept", kept);
}

/* Two lines a site, since a path and a reason would not fit a table's one. */
static void render_site(const json_t *site, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	const char *marker = lm_json_text_at(site, "marker"),
		   *reason = lm_json_text_at(site, "reason");
	lm_buf_printf(&text, "%s:%.0f  %s", lm_json_text_at(site, "file"),
		      lm_json_number_at(site, "line"), lm_json_text_at(site, "symbol"));
	lm_page_line(page, 0, &text);
	lm_buf_printf(&text, "%s%s[%s]  ", marker ? marker : "", marker ? "  " : "",
		      lm_json_text_at(site, "source"));
	if (reason)
		lm_buf_printf(&text, "%s%s", marker ? "refused: " : "", reason);
	else
		lm_buf_puts(&text, lm_json_flag_at(site, "applied") ? "applied" : "applicable");
	lm_page_line(page, 4, &text);
	lm_buf_deinit(&text);
}

void lm_mark_list_render_plan(const json_t *plan, const struct lm_page *page)
{
	const json_t *sites = json_object_get(plan, "sites"),
		     *notes = json_object_get(plan, "notes");
	size_t applicable = 0;
	lm_json_for_each(site, sites) {
		render_site(site, page);
		applicable += lm_json_flag_at(site, "applicable");
	}
	if (lm_json_number_at(plan, "more") > 0)
		lm_buf_printf(page->out, "… and %.0f more\n", lm_json_number_at(plan, "more"));
	lm_json_for_each(note, notes)
		lm_page_paragraph(page, "%s", json_string_value(note));
	if (!applicable)
		lm_page_paragraph(page, "Nothing to apply; no file was changed.");
	else if (json_is_null(json_object_get(plan, "applied")))
		lm_page_paragraph(page, "No file was changed. --apply adds %zu marker%s.",
				  applicable, lm_plural(applicable));
	else
		lm_page_paragraph(page,
				  "Added %zu marker%s. Build and record again; 'lagmap mark "
				  "--remove' takes them out.",
				  applicable, lm_plural(applicable));
}

void lm_mark_list_render_removal(const json_t *removal, const struct lm_page *page)
{
	const json_t *removed = json_object_get(removal, "removed"),
		     *kept = json_object_get(removal, "kept");
	struct lm_buf text = { 0 };
	lm_json_for_each(item, removed) {
		size_t lines = (size_t)lm_json_number_at(item, "lines");
		lm_buf_printf(&text, "%s: removed %zu line%s", lm_json_text_at(item, "file"), lines,
			      lm_plural(lines));
		lm_page_line(page, 0, &text);
	}
	lm_json_for_each(item, kept) {
		lm_buf_printf(&text, "%s:%.0f: kept a tagged line: %s",
			      lm_json_text_at(item, "file"), lm_json_number_at(item, "line"),
			      lm_json_text_at(item, "reason"));
		lm_page_line(page, 0, &text);
	}
	if (!json_array_size(removed))
		lm_page_paragraph(page, "No marker to remove; no file was changed.");
	lm_buf_deinit(&text);
}
