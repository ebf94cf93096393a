#include "mark/advice.h"

static const struct api {
	const char *word;
	const char *before;  /* the lexeme before it or its dot, if that matters */
	const char *openers; /* one of which follows it, if any must */
	const char *subject, *advice;
} apis[] = {
	{ "setContentView", NULL, "(", "setContentView",
	  "advice only: it inflates the layout, which the trace shows as 'inflate'" },
	{ "databaseBuilder", "Room", "(<", "Room.databaseBuilder",
	  "advice only: the database opens at its first query; mark that" },
	{ "startKoin", NULL, "{(", "startKoin",
	  "advice only: mark the call to see what building the graph costs" },
	{ "HiltAndroidApp", "@", NULL, "@HiltAndroidApp",
	  "advice only: Hilt injects within super.onCreate(); mark that call" },
};

static bool is_use_of(const struct api *api, const struct lm_lexeme *t)
{
	if (!lm_lexeme_is(t, api->word) || t->is_declared ||
	    (api->openers && !lm_lexeme_among(t + 1, api->openers)))
		return false;
	while (api->before && t[-1].kind == '.' && lm_is_word(t - 2) &&
	       !lm_lexeme_is(t, api->before))
		t -= 2;
	return !api->before || lm_lexeme_is(t, api->before) || lm_lexeme_is(t - 1, api->before);
}

static void find_uses(struct lm_planner *planner, const struct api *api)
{
	if (!lm_span_find(lm_buf_span(&planner->unit.text), api->word))
		return;
	lm_unit_for_each(t, &planner->unit)
		if (is_use_of(api, t))
			lm_planner_add(planner,
				       (struct lm_mark){ LM_MARK_API, planner->file, t->line,
							 api->subject, .reason = api->advice });
}

void lm_advise_on_apis(struct lm_planner *planner, const struct lm_apps *apps)
{
	const struct lm_checkout *checkout = planner->plan->checkout;
	for (size_t i = 0; i < checkout->listing.sources.count; i++) {
		const struct lm_listed *file = checkout->files[i].listed;
		if (!checkout->files[i].package || file->is_test || lm_apps_exclude(apps, file))
			continue;
		for (size_t api = 0; api < LM_COUNT(apis) && lm_planner_open(planner, file); api++)
			find_uses(planner, &apis[api]);
	}
}

/* The first of that name in the file, or NULL. */
static const struct lm_declaration *find_composable(struct lm_outline outline, struct lm_span name)
{
	const struct lm_declaration *first = NULL;
	for (uint32_t i = name.size ? lm_outline_seek(outline, *name.at, name, 0) : outline.count;
	     i < outline.count; i++) {
		const struct lm_declaration *item = &outline.items[outline.by_name[i]];
		if (!lm_span_equal(item->name, name))
			break;
		if (item->is_composable && item->kind == LM_DECLARES_FUNCTION &&
		    (!first || item < first))
			first = item;
	}
	return first;
}

/* Adds the first composable of that name in the package. False if there is none. */
static bool add_composable(struct lm_planner *planner, struct lm_span package, struct lm_span name)
{
	const struct lm_code_file *file = lm_checkout_package(planner->plan->checkout, package);
	for (; file; file = file->next_of_package) {
		const struct lm_declaration *item =
			file->listed->is_test ? NULL : find_composable(file->outline, name);
		if (!item)
			continue;
		const struct lm_mark mark = {
			LM_MARK_COMPOSABLE, file->listed, item->line, item->name.at,
			.reason = "advice only: runtime-tracing names composables with no marker"
		};
		if (lm_planner_is_new(planner, file->listed, item->head))
			lm_planner_add(planner, mark);
		return true;
	}
	return false;
}

/* Looks a called name up as Kotlin does: the import of it, the file's package, the starred imports.
 */
static void follow_call(struct lm_planner *planner, const struct lm_code_file *file,
			const struct lm_lexeme *callee, struct lm_buf *path)
{
	struct lm_span name = lm_lexeme_name(callee);
	for (int is_starred = 0; is_starred < 2; is_starred++) {
		for (const struct lm_lexeme *t = planner->unit.lexemes.items + 1;
		     t->kind && t->kind != '{'; t++) {
			if (!lm_lexeme_is(t, "import"))
				continue;
			path->size = 0;
			const struct lm_lexeme *after = lm_lexeme_put_dotted(t + 1, path);
			struct lm_span whole = lm_buf_span(path);
			const struct lm_lexeme *known_as =
				lm_lexeme_is(after, "as") ? after + 1 : after - 1;
			if (is_starred && after->kind == '.' &&
			    add_composable(planner, whole, name))
				return;
			if (!is_starred && after->kind != '.' &&
			    lm_span_equal(lm_lexeme_name(known_as), name)) {
				add_composable(planner, lm_java_class(whole),
					       lm_java_method(whole));
				return;
			}
		}
		if (!is_starred &&
		    add_composable(planner,
				   lm_str_span(planner->plan->checkout->strings, file->package),
				   name))
			return;
	}
}

void lm_advise_on_composables(struct lm_planner *planner, const struct lm_code_file *file,
			      const struct lm_lexeme *brace)
{
	struct lm_buf path = { 0 };
	for (const struct lm_lexeme *t = brace + 1; t < brace + brace->partner; t++) {
		if (!lm_is_word(t) || !lm_lexeme_among(t + 1, "({<"))
			continue;
		const struct lm_lexeme *first = t;
		while (first[-1].kind == '.' && lm_is_word(first - 2))
			first -= 2;
		path.size = 0;
		lm_lexeme_put_dotted(first, &path);
		if (first == t ||
		    !add_composable(planner, lm_java_class(lm_buf_span(&path)), lm_lexeme_name(t)))
			follow_call(planner, file, t, &path);
	}
	lm_planner_check(planner, !path.failed);
	lm_buf_deinit(&path);
}

/* As a coordinate, or as a version catalog spells it: libs.compose.runtime.tracing. */
static bool names_runtime_tracing(const struct lm_lexeme *t)
{
	if (lm_lexeme_is(t, "runtime"))
		return t[1].kind == '.' && lm_lexeme_is(t + 2, "tracing");
	struct lm_span text = lm_lexeme_text(t);
	return lm_span_find(text, "runtime-tracing") || lm_span_find(text, "untimeTracing");
}

void lm_advise_on_runtime_tracing(struct lm_planner *planner)
{
	lm_vec_for_each(const struct lm_listed, script, &planner->plan->checkout->listing.scripts) {
		if (!lm_planner_open(planner, script))
			return;
		lm_unit_for_each(t, &planner->unit)
			if (names_runtime_tracing(t))
				return;
	}
	lm_planner_note(planner,
			"The app uses Compose without androidx.compose.runtime:runtime-tracing; "
			"add it, and set runner.compose_names, to see each composable by name.");
}
