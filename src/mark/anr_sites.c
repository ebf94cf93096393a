/* anr_sites.c - the plan for an ANR: the functions that the dump's own frames are in. */
#include <ctype.h>

#include "mark/body.h"
#include "mark/edit.h"
#include "mark/planner.h"
#include "source/class_files.h"

/* The lines of a file that are markers. */
struct markers {
	const struct lm_listed *file;
	LM_VEC(uint32_t) lines;
};

/* The dump is of a build without the markers that the file has gained since. */
static uint32_t past_markers(struct lm_planner *planner, struct markers *markers, uint32_t line)
{
	if (markers->file != planner->file) {
		markers->file = planner->file;
		markers->lines.count = 0;
		struct lm_span text = lm_buf_span(&planner->unit.text);
		for (uint32_t number = 1; text.size; number++) {
			enum lm_mark_line kind = lm_mark_line_kind(lm_span_split(&text, '\n'));
			if (kind == LM_LINE_BEGINS || kind == LM_LINE_ENDS)
				lm_planner_check(planner, lm_vec_append(&markers->lines, number));
		}
	}
	lm_vec_for_each(const uint32_t, number, &markers->lines)
		line += *number <= line;
	return line;
}

/* "Repo_load" of "Repo.load". */
static const char *name_after(struct lm_planner *planner, const char *subject)
{
	char *name = lm_arena_copy(&planner->plan->arena, lm_span_of(subject));
	for (char *at = name; at && *at; at++)
		if (!isalnum((unsigned char)*at))
			*at = '_';
	lm_planner_check(planner, name);
	return name;
}

/* The function that the frame ran in. The mark comes with the frame's line, or 0.
 * Without a function, sets its reason. */
static const struct lm_declaration *
find_function(struct lm_planner *planner, const struct lm_java_frame *frame, struct lm_mark *mark)
{
	struct lm_outline outline = lm_outline_of(&planner->unit);
	struct lm_symbol symbol = lm_symbol_of_method(lm_span_of(frame->symbol));
	const struct lm_declaration *declared = lm_symbol_declaration(outline, &symbol),
				    *around = NULL;
	bool is_function = declared && declared->kind == LM_DECLARES_FUNCTION;
	bool is_inlined = mark->line > planner->unit.lines && planner->unit.language == LM_KOTLIN;
	enum lm_landing landing = LM_LANDING_UNKNOWN;
	if (mark->line && !is_inlined)
		landing = lm_symbol_landing(outline, &symbol, mark->line, &around);
	else
		mark->line = declared ? declared->line : 1;

	if (landing == LM_LANDING_UNKNOWN && is_function)
		return declared;
	if (landing == LM_LANDING_FITS && around &&
	    (lm_span_equal(around->name, symbol.method) ||
	     (is_function && lm_span_equal(around->name, declared->name))))
		return around;
	if (lm_span_starts(symbol.method, "<"))
		mark->reason = LM_CONSTRUCTOR_REFUSAL;
	else if (around)
		mark->reason = lm_planner_text(planner,
					       "the line lies in a different function, %s; the "
					       "checkout may be another build",
					       lm_planner_subject(planner, around));
	else if (landing == LM_LANDING_ASTRAY)
		mark->reason = "the line lies outside the frame's function; the checkout may be "
			       "another build";
	else
		mark->reason = "the frame is in no function of the source";
	return NULL;
}

static void add_frame(struct lm_planner *planner, struct markers *markers,
		      const struct lm_java_frame *frame)
{
	struct lm_mark mark = { LM_MARK_ANR, planner->file };
	mark.line = frame->line > 0 ? past_markers(planner, markers, (uint32_t)frame->line) : 0;
	const struct lm_declaration *function = find_function(planner, frame, &mark);
	mark.subject =
		function ? lm_planner_subject(planner, function)
			 : lm_planner_text(
				   planner, "%.*s",
				   LM_SPAN_ARG(lm_java_short_name(lm_span_of(frame->symbol))));
	mark.name = name_after(planner, mark.subject);
	mark.line = function ? function->line : mark.line;
	if (!lm_planner_is_new(planner, mark.file, mark.line))
		return;
	/* Later sites are only counted. */
	if (function && planner->plan->marks.count < LM_LONGEST_PLAN)
		lm_planner_add_function(planner, mark, function);
	else
		lm_planner_add(planner, mark);
}

int lm_mark_plan_frames(struct lm_mark_plan *plan, const struct lm_java_frame *frames, size_t count,
			const char *module, struct lm_error *err)
{
	struct lm_planner planner = { .plan = plan,
				      .rc = lm_module_check(&plan->checkout->listing, module, err),
				      .err = err };
	struct markers markers = { 0 };
	size_t missing = 0;
	for (size_t i = 0; i < count; i++) {
		const struct lm_code_file *file = lm_locate_frame(plan->checkout, &frames[i]).file;
		if (!file || !file->package)
			missing++;
		else if ((!module || lm_module_is(file->listed->module, module)) &&
			 lm_planner_open(&planner, file->listed))
			add_frame(&planner, &markers, &frames[i]);
	}
	lm_vec_deinit(&markers.lines);
	if (!count)
		lm_planner_note(&planner, "No frame of the dump is this checkout's own. If the app "
					  "is minified, give --mapping or set project.mapping.");
	if (missing)
		lm_planner_note(
			&planner,
			lm_planner_text(
				&planner,
				"%zu of the dump's own frames have no file in this checkout.",
				missing));
	return lm_planner_finish(&planner);
}
