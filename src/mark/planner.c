#include "mark/planner.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>

#include "base/path.h"
#include "mark/body.h"
#include "mark/edit.h"
#include "source/slice_names.h"

void lm_mark_plan_deinit(struct lm_mark_plan *plan)
{
	lm_vec_deinit(&plan->marks);
	lm_vec_deinit(&plan->notes);
	lm_arena_deinit(&plan->arena);
}

int lm_planner_finish(struct lm_planner *planner)
{
	struct lm_mark_plan *plan = planner->plan;
	plan->more = plan->marks.count - LM_MIN(plan->marks.count, LM_LONGEST_PLAN);
	plan->marks.count -= plan->more;
	lm_unit_deinit(&planner->unit);
	lm_map_deinit(&planner->seen);
	return planner->rc;
}

bool lm_planner_open(struct lm_planner *planner, const struct lm_listed *file)
{
	if (!planner->rc && planner->file != file)
		planner->rc = lm_listing_load(&planner->plan->checkout->listing, file, planner->err,
					      &planner->unit);
	planner->file = file;
	return !planner->rc;
}

bool lm_planner_check(struct lm_planner *planner, bool has_room)
{
	if (!has_room && !planner->rc)
		planner->rc = lm_fail_memory(planner->err);
	return has_room;
}

const char *lm_planner_text(struct lm_planner *planner, const char *format, ...)
{
	struct lm_buf text = { 0 };
	va_list args;
	va_start(args, format);
	lm_buf_vprintf(&text, format, args);
	va_end(args);
	const char *copy =
		text.failed ? NULL : lm_arena_copy(&planner->plan->arena, lm_buf_span(&text));
	lm_buf_deinit(&text);
	lm_planner_check(planner, copy);
	return copy ? copy : "";
}

void lm_planner_note(struct lm_planner *planner, const char *text)
{
	lm_planner_check(planner, lm_vec_append(&planner->plan->notes, text));
}

bool lm_planner_is_new(struct lm_planner *planner, const struct lm_listed *file, uint32_t position)
{
	return lm_map_get(&planner->seen, (uintptr_t)file, position) == LM_NONE &&
	       lm_planner_check(planner, lm_map_put(&planner->seen, (uintptr_t)file, position, 0));
}

/* The prefix and the rest, in as many UTF-16 units as Android takes. */
static const char *full_name(struct lm_planner *planner, const char *rest)
{
	const char *name =
		lm_planner_text(planner, "%s%s", planner->plan->settings->temp_prefix, rest);
	struct lm_span tail = lm_span_of(name);
	for (size_t units = 0; tail.size;) {
		size_t length = LM_MAX(lm_utf8_length(tail), 1);
		if ((units += length == 4 ? 2 : 1) > LM_LONGEST_SECTION)
			break;
		tail = lm_span_after(tail, length);
	}
	return lm_planner_text(planner, "%.*s", (int)(tail.at - name), name);
}

void lm_planner_add(struct lm_planner *planner, struct lm_mark mark)
{
	mark.name = mark.name ? full_name(planner, mark.name) : NULL;
	lm_planner_check(planner, lm_vec_append(&planner->plan->marks, mark));
}

/* Whether a file lies in a folder, wherever their paths are seen from. */
static bool lies_in(const char *file, const char *folder)
{
	char real_file[PATH_MAX], real_folder[PATH_MAX];
	struct lm_span rest = lm_span_of(realpath(file, real_file));
	return rest.at && realpath(folder, real_folder) && lm_span_skip(&rest, real_folder) &&
	       (!rest.size || *rest.at == '/');
}

/* An entry is a glob within the checkout, or a path from the config like any other. */
static bool is_allowed(struct lm_planner *planner, const char *path)
{
	const struct lm_settings *settings = planner->plan->settings;
	lm_vec_for_each(const char *const, entry, &settings->allowed) {
		struct lm_span glob = lm_span_of(*entry);
		if (!glob.size)
			continue;
		lm_span_skip(&glob, "./");
		glob.size -= lm_span_ends(glob, "/");
		if (!fnmatch(lm_planner_text(planner, "%.*s", LM_SPAN_ARG(glob)),
			     planner->file->path, FNM_LEADING_DIR))
			return true;
		const char *folder =
			lm_path_from(settings->directory, *entry, &planner->plan->arena);
		if (lm_planner_check(planner, folder) && lies_in(path, folder))
			return true;
	}
	return !settings->limits_marking;
}

static const char *refuse_file(struct lm_planner *planner)
{
	struct lm_buf path = { 0 }, bytes = { 0 };
	const char *reason = NULL;
	lm_listing_path(&planner->plan->checkout->listing, planner->file->path, &path);
	if (!lm_planner_check(planner, !path.failed) || !is_allowed(planner, lm_buf_text(&path)))
		reason = "the file is outside instrumentation.allowed";
	else if (!planner->rc)
		planner->rc = lm_marks_read(lm_buf_text(&path), planner->err, &bytes, &reason);
	lm_buf_deinit(&path);
	lm_buf_deinit(&bytes);
	return reason;
}

void lm_planner_add_block(struct lm_planner *planner, struct lm_mark mark,
			  const struct lm_lexeme *brace)
{
	mark.reason = lm_body_refusal(&planner->unit, brace);
	if (!mark.reason)
		mark.reason = refuse_file(planner);
	if (!mark.reason) {
		struct lm_buf indent = { 0 };
		lm_body_put_indent(&planner->unit, brace, &indent);
		lm_planner_check(planner, !indent.failed);
		mark.indent = lm_planner_text(planner, "%s", lm_buf_text(&indent));
		mark.open_line = brace->line;
		mark.close_line = brace[brace->partner].line;
		lm_buf_deinit(&indent);
	}
	lm_planner_add(planner, mark);
}

void lm_planner_add_function(struct lm_planner *planner, struct lm_mark mark,
			     const struct lm_declaration *function)
{
	mark.reason = lm_function_refusal(&planner->unit, function);
	if (mark.reason)
		lm_planner_add(planner, mark);
	else
		lm_planner_add_block(planner, mark, &planner->unit.lexemes.items[function->body]);
}

const char *lm_planner_subject(struct lm_planner *planner, const struct lm_declaration *declaration)
{
	struct lm_outline outline = lm_outline_of(&planner->unit);
	const struct lm_declaration *owner = declaration;
	do
		owner = lm_outline_at(outline, owner->parent);
	while (owner && owner->kind != LM_DECLARES_CLASS && owner->kind != LM_DECLARES_OBJECT);
	struct lm_span prefix = owner ? owner->name : lm_span_of(NULL);
	return lm_planner_text(planner, "%.*s%s%.*s", LM_SPAN_ARG(prefix), owner ? "." : "",
			       LM_SPAN_ARG(declaration->name));
}
