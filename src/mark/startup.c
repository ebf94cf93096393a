/* startup.c - the plan for an app's start: its Application, its launcher and what they call. */

#include "base/sort.h"
#include "mark/advice.h"
#include "source/class_files.h"

/* The supertype whose constructor is called, else the first. Absent if there is none. */
static struct lm_span base_class(const struct lm_unit *unit, const struct lm_declaration *class)
{
	const struct lm_lexeme *lexemes = unit->lexemes.items,
			       *end = lexemes + (class->body ? class->body : class->last + 1);
	struct lm_span base = { 0 };
	int angles = 0;
	bool is_past_name = false;
	for (const struct lm_lexeme *t = lexemes + class->head; t < end && t->kind;
	     t = lm_lexeme_next(t)) {
		angles += (t->kind == '<') - (t->kind == '>');
		if (angles)
			continue;
		if (is_past_name && lm_is_word(t) && t[1].kind != '.' &&
		    (!base.at || t[1].kind == '('))
			base = lm_lexeme_name(t);
		is_past_name |= t->kind == ':' || lm_lexeme_is(t, "extends");
	}
	return base;
}

/* Not the overload with a PersistableBundle, unless it is the only one. */
static const struct lm_declaration *find_on_create(const struct lm_unit *unit,
						   const struct lm_declaration *class)
{
	const struct lm_declaration *found = NULL;
	lm_vec_for_each(const struct lm_declaration, item, &unit->declarations) {
		if (lm_outline_at(lm_outline_of(unit), item->parent) != class || !item->is_member ||
		    item->kind != LM_DECLARES_FUNCTION || !lm_span_is(item->name, "onCreate"))
			continue;
		const struct lm_lexeme *second =
			lm_argument_next(&unit->lexemes.items[item->head + 2]);
		if (!second || lm_lexeme_closes(second))
			return item;
		found = found ? found : item;
	}
	return found;
}

static void add_on_create(struct lm_planner *planner, enum lm_mark_kind kind,
			  const struct lm_declaration *class)
{
	const struct lm_declaration *function = find_on_create(&planner->unit, class);
	if (function) {
		const struct lm_mark mark = { kind, planner->file, function->line,
					      lm_planner_subject(planner, function),
					      kind == LM_MARK_APPLICATION ? "app_oncreate"
									  : "activity_oncreate" };
		lm_planner_add_function(planner, mark, function);
		return;
	}
	struct lm_span base = base_class(&planner->unit, class);
	lm_planner_note(
		planner,
		lm_planner_text(
			planner,
			"%.*s (%s:%u) does not override onCreate; it inherits it from %.*s.",
			LM_SPAN_ARG(class->name), planner->file->path, class->line,
			LM_SPAN_ARG(base.at ? base : lm_span_of("its base class"))));
}

/* Returns whether the class has any. */
static bool add_set_content(struct lm_planner *planner, const struct lm_code_file *file,
			    const struct lm_declaration *class)
{
	const struct lm_lexeme *lexemes = planner->unit.lexemes.items;
	bool has_any = false;
	for (const struct lm_lexeme *t = lexemes + class->head; t < lexemes + class->last; t++) {
		if (!lm_lexeme_is(t, "setContent") || t->is_declared)
			continue;
		const struct lm_lexeme *brace = t[1].kind == '(' ? lm_lexeme_next(t + 1) : t + 1;
		if (brace->kind != '{')
			continue;
		lm_planner_add_block(planner,
				     (struct lm_mark){ LM_MARK_SET_CONTENT, planner->file, t->line,
						       "setContent", "set_content" },
				     brace);
		lm_advise_on_composables(planner, file, brace);
		has_any = true;
	}
	return has_any;
}

/* Where a relative name has no package to resolve against, the module's only class of that name. */
static const struct lm_code_file *find_file(const struct lm_planner *planner, const char *name)
{
	const struct lm_checkout *checkout = planner->plan->checkout;
	struct lm_symbol symbol = lm_symbol_of_class(lm_span_of(name));
	if (*name != '.')
		return lm_locate_declared(checkout, &symbol, planner->plan->module).file;
	const struct lm_code_file *found = NULL;
	for (size_t i = 0; i < checkout->listing.sources.count; i++) {
		const struct lm_code_file *file = &checkout->files[i];
		if (!file->package || file->listed->is_test ||
		    strcmp(file->listed->module, planner->plan->module) != 0 ||
		    !lm_outline_type(file->outline, NULL, symbol.outer))
			continue;
		if (found)
			return NULL;
		found = file;
	}
	return found;
}

/* Returns whether the class sets Compose content. */
static bool add_class(struct lm_planner *planner, enum lm_mark_kind kind, const char *name)
{
	const struct lm_code_file *file = find_file(planner, name);
	struct lm_symbol symbol = lm_symbol_of_class(lm_span_of(name));
	const struct lm_declaration *class = NULL;
	if (file && lm_planner_open(planner, file->listed))
		class = lm_symbol_declaration(lm_outline_of(&planner->unit), &symbol);
	if (!class) {
		lm_planner_note(
			planner,
			lm_planner_text(planner,
					"The manifest names %s, which is not in this checkout.",
					name));
		return false;
	}
	add_on_create(planner, kind, class);
	return kind == LM_MARK_ACTIVITY && add_set_content(planner, file, class);
}

static int compare_marks(const void *left, const void *right)
{
	const struct lm_mark *a = left, *b = right;
	if (a->kind != b->kind)
		return a->kind < b->kind ? -1 : 1;
	if (a->file != b->file)
		return a->file < b->file ? -1 : 1;
	return a->line != b->line ? LM_ORDER(a->line, b->line) : strcmp(a->subject, b->subject);
}

static void plan_app(struct lm_planner *planner, const struct lm_apps *apps)
{
	struct lm_mark_plan *plan = planner->plan;
	const struct lm_manifest *manifest = apps->chosen;
	plan->module = manifest->file->module;
	if (manifest->application)
		add_class(planner, LM_MARK_APPLICATION, manifest->application);
	else
		lm_planner_note(
			planner,
			"No Application class: the manifest's <application> has no android:name.");
	bool uses_compose = false;
	lm_vec_for_each(const char *const, launcher, &manifest->launchers)
		uses_compose |= add_class(planner, LM_MARK_ACTIVITY, *launcher);
	lm_advise_on_apis(planner, apps);
	if (uses_compose)
		lm_advise_on_runtime_tracing(planner);
	lm_vec_sort(&plan->marks, compare_marks);
}

int lm_mark_plan_startup(struct lm_mark_plan *plan, const char *module, struct lm_error *err)
{
	struct lm_planner planner = { .plan = plan,
				      .rc = lm_module_check(&plan->checkout->listing, module, err),
				      .err = err };
	struct lm_apps apps;
	lm_apps_init(&apps, &planner, module);
	if (apps.chosen)
		plan_app(&planner, &apps);
	else
		lm_planner_note(&planner,
				"No launcher activity: no " LM_MANIFEST_PATH
				" under the root has MAIN and LAUNCHER in one intent filter. "
				"--root names the top folder of the checkout.");
	lm_apps_deinit(&apps);
	return lm_planner_finish(&planner);
}
