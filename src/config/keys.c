/* keys.c - which keys a config may hold, and what each takes. */
#include "config/config_parts.h"

#include <stdio.h>

#include "base/nearest.h"

struct config_key;

/* A value that is being checked. */
struct config_check {
	const struct config_key *key;
	const struct lm_member *member; /* has a value */
	const char *path;		/* its key with those above it, as in "runner.mode" */
	struct lm_error *err;
};

typedef int check_fn(struct config_check at);

/* Lists of keys end with a zeroed entry. */
struct config_key {
	const char *name;
	check_fn *check;
	const struct config_key *inner; /* a section's keys, or the words that a choice takes */
};

static check_fn check_text, check_boolean, check_count, check_choice, check_sampling, check_list,
	check_arguments, check_section, check_anchor, check_scenario, check_scenarios,
	check_detectors, check_domains;

static const struct config_key project_keys[] = {
	{ "package", check_text },
	{ "process", check_text },
	{ "source_root", check_text },
	{ "mapping", check_text },
	{ 0 },
};

static const struct config_key modes[] = { { "launch" }, { "command" }, { "gradle" }, { 0 } };
static const struct config_key reset_policies[] = { { "force-stop" }, { "none" }, { 0 } };
static const struct config_key windows[] = { { "launch" }, { 0 } };

static const struct config_key runner_keys[] = {
	{ "mode", check_choice, modes },    { "iterations", check_count },
	{ "duration_ms", check_count },	    { "reset_policy", check_choice, reset_policies },
	{ "buffer_kb", check_count },	    { "atrace_categories", check_list },
	{ "environment", check_boolean },   { "sampling", check_sampling },
	{ "compose_names", check_boolean }, { "activity", check_text },
	{ "device", check_text },	    { "command", check_text },
	{ "gradle_task", check_text },	    { "gradle_args", check_arguments },
	{ "gradle", check_text },	    { "project_root", check_text },
	{ "timeout_s", check_count },	    { 0 },
};

static const struct config_key anchor_keys[] = { { "name", check_text }, { 0 } };

static const struct config_key scenario_keys[] = {
	{ "name", check_text },
	{ "start", check_anchor, anchor_keys },
	{ "end", check_anchor, anchor_keys },
	{ "window", check_choice, windows },
	{ 0 },
};

static const struct config_key named_scenario_keys[] = {
	{ "start", check_anchor, anchor_keys }, { "end", check_anchor, anchor_keys },
	{ "window", check_choice, windows },	{ "runner", check_section, runner_keys },
	{ "detectors", check_detectors },	{ 0 },
};

static const struct config_key domain_keys[] = {
	{ "slice", check_text },
	{ "module", check_text },
	{ "hint", check_text },
	{ 0 },
};

static const struct config_key instrumentation_keys[] = {
	{ "temp_prefix", check_text },
	{ "allowed", check_list },
	{ 0 },
};

static const struct config_key top_keys[] = {
	{ "project", check_section, project_keys },
	{ "scenario", check_scenario, scenario_keys },
	{ "scenarios", check_scenarios, named_scenario_keys },
	{ "runner", check_section, runner_keys },
	{ "detectors", check_detectors },
	{ "domains", check_domains, domain_keys },
	{ "instrumentation", check_section, instrumentation_keys },
	{ 0 },
};

static int fail_type(struct config_check at, const char *expected)
{
	const struct lm_node *value = at.member->value;
	if (value->text)
		return lm_fail(at.err, LM_EUSAGE, "%s: %s takes %s, not '%.80s'", at.member->origin,
			       at.path, expected, value->text);
	const char *found = value->kind == LM_NODE_LIST	 ? "a list"
			    : value->kind == LM_NODE_MAP ? "a section"
							 : "an empty value";
	return lm_fail(at.err, LM_EUSAGE, "%s: %s takes %s, not %s", at.member->origin, at.path,
		       expected, found);
}

/* The key of this name, or NULL. Either way *nearest is the most similar one. */
static const struct config_key *find_key(const struct config_key *keys, struct lm_nearest *nearest)
{
	for (const struct config_key *key = keys; key->name; key++) {
		lm_nearest_offer(nearest, key->name);
		if (strcmp(key->name, nearest->typed) == 0)
			return key;
	}
	return NULL;
}

static void put_names(const struct config_key *keys, const char *last_separator, struct lm_buf *out)
{
	for (const struct config_key *key = keys; key->name; key++) {
		lm_buf_puts(out, key == keys ? "" : key[1].name ? ", " : last_separator);
		lm_buf_puts(out, key->name);
	}
}

/* A key in the wrong place is most often a slip of the indentation. */
static void put_rightful_place(const char *name, struct lm_buf *out)
{
	struct lm_nearest nearest = { .typed = name };
	if (find_key(top_keys, &nearest)) {
		lm_buf_puts(out, ", which belongs at the top level");
		return;
	}
	for (const struct config_key *section = top_keys; section->name; section++) {
		if (section->inner && find_key(section->inner, &nearest)) {
			lm_buf_printf(out, ", which belongs indented under '%s'", section->name);
			return;
		}
	}
}

static int fail_unknown(const struct config_key *keys, const struct lm_member *member,
			const char *path, const struct lm_nearest *nearest, struct lm_error *err)
{
	struct lm_buf text = { 0 };
	lm_buf_printf(&text, "unknown key '%.80s'%s%s", member->key, *path ? " in " : "", path);
	put_rightful_place(member->key, &text);
	if (lm_nearest_is_close(nearest)) {
		lm_buf_printf(&text, "; did you mean '%s'?", nearest->best);
	} else {
		lm_buf_printf(&text, "; the nearest valid key is '%s', of ", nearest->best);
		put_names(keys, " and ", &text);
	}
	int rc = lm_fail(err, LM_EUSAGE, "%s: %s", member->origin, lm_buf_text(&text));
	lm_buf_deinit(&text);
	return rc;
}

static int check_member(const struct config_key *key, const struct lm_member *member,
			const char *parent, struct lm_error *err)
{
	if (member->value->kind == LM_NODE_EMPTY)
		return 0;
	char path[256];
	snprintf(path, sizeof(path), "%.170s%s%.80s", parent, *parent ? "." : "", member->key);
	return key->check((struct config_check){ key, member, path, err });
}

static int check_keys(const struct config_key *keys, const struct lm_node *map, const char *path,
		      struct lm_error *err)
{
	int rc = 0;
	for (const struct lm_member *at = lm_tree_first(map); at && !rc; at = at->next) {
		struct lm_nearest nearest = { .typed = at->key };
		const struct config_key *key = find_key(keys, &nearest);
		rc = key ? check_member(key, at, path, err)
			 : fail_unknown(keys, at, path, &nearest, err);
	}
	return rc;
}

/* For a map whose keys are the user's to choose. */
static int check_each(struct config_check at, const struct config_key *each, const char *expected)
{
	if (at.member->value->kind != LM_NODE_MAP)
		return fail_type(at, expected);
	int rc = 0;
	for (const struct lm_member *item = at.member->value->members; item && !rc;
	     item = item->next)
		rc = check_member(each, item, at.path, at.err);
	return rc;
}

static int check_text(struct config_check at)
{
	if (!at.member->value->text)
		return fail_type(at, "text");
	if (!*at.member->value->text)
		return lm_fail(at.err, LM_EUSAGE,
			       "%s: %s is empty; give it a value or leave it out",
			       at.member->origin, at.path);
	return 0;
}

static int check_boolean(struct config_check at)
{
	bool value;
	return lm_tree_boolean(at.member->value, &value) ? 0 : fail_type(at, "true or false");
}

static bool is_integer(const struct lm_node *node, int64_t least)
{
	int64_t value;
	return node->text && lm_span_to_int(lm_span_of(node->text), &value) && value >= least &&
	       value <= INT32_MAX;
}

static int check_count(struct config_check at)
{
	return is_integer(at.member->value, 1) ? 0 : fail_type(at, "a whole number above 0");
}

static int check_sampling(struct config_check at)
{
	bool value;
	if (lm_tree_boolean(at.member->value, &value) || is_integer(at.member->value, 0))
		return 0;
	return fail_type(at, "true, false or a whole number of hertz");
}

static int check_choice(struct config_check at)
{
	struct lm_nearest nearest = { .typed = at.member->value->text };
	if (nearest.typed && find_key(at.key->inner, &nearest))
		return 0;
	struct lm_buf choices = { 0 };
	put_names(at.key->inner, " or ", &choices);
	int rc = fail_type(at, lm_buf_text(&choices));
	lm_buf_deinit(&choices);
	return rc;
}

static int check_list(struct config_check at)
{
	if (at.member->value->kind != LM_NODE_LIST)
		return fail_type(at, "a list, such as [a, b]");
	for (const struct lm_member *item = at.member->value->members; item; item = item->next)
		if (!item->value->text)
			return fail_type((struct config_check){ NULL, item, at.path, at.err },
					 "text in its list");
	return 0;
}

static int check_arguments(struct config_check at)
{
	return at.member->value->text ? 0 : check_list(at);
}

static int check_section(struct config_check at)
{
	if (at.member->value->kind != LM_NODE_MAP)
		return fail_type(at, "keys of the form 'key: value'");
	return check_keys(at.key->inner, at.member->value, at.path, at.err);
}

/* For a section whose first key is required. */
static int check_record(struct config_check at)
{
	int rc = check_section(at);
	if (!rc && !lm_tree_get(at.member->value, at.key->inner->name))
		return lm_fail(at.err, LM_EUSAGE, "%s: %s needs a '%s'", at.member->origin, at.path,
			       at.key->inner->name);
	return rc;
}

static int check_anchor(struct config_check at)
{
	return at.member->value->kind == LM_NODE_MAP ? check_record(at) : check_text(at);
}

static int check_scenario(struct config_check at)
{
	int rc = check_section(at);
	const struct lm_member *window = lm_tree_member(at.member->value, "window");
	if (!rc && window &&
	    (lm_tree_get(at.member->value, "start") || lm_tree_get(at.member->value, "end")))
		return lm_fail(
			at.err, LM_EUSAGE,
			"%s: %s.window stands in place of start and end; keep one or the other",
			window->origin, at.path);
	return rc;
}

static int check_scenarios(struct config_check at)
{
	const struct config_key each = { .check = check_scenario, .inner = at.key->inner };
	int rc = check_each(at, &each, "a section for each scenario's name");
	for (const struct lm_member *item = at.member->value->members; item && !rc;
	     item = item->next)
		if (!*item->key || *item->key == '.' || strchr(item->key, '/'))
			rc = lm_fail(
				at.err, LM_EUSAGE,
				"%s: the scenario '%.80s' needs a name that suits a directory, "
				"with no '/' and no leading '.'",
				item->origin, item->key);
	return rc;
}

static int check_detector(struct config_check at)
{
	bool is_on;
	if (lm_tree_boolean(at.member->value, &is_on))
		return 0;
	if (at.member->value->kind != LM_NODE_MAP)
		return fail_type(at, "false, true or parameters, as in {name: value}");
	for (const struct lm_member *item = at.member->value->members; item; item = item->next)
		if (!item->value->text)
			return fail_type((struct config_check){ NULL, item, item->key, at.err },
					 "a number or text, as in {name: value}");
	return 0;
}

static int check_detectors(struct config_check at)
{
	const struct config_key each = { .check = check_detector };
	return check_each(at, &each, "a line for each detector's name");
}

static int check_domains(struct config_check at)
{
	if (at.member->value->kind != LM_NODE_LIST)
		return fail_type(at, "a list of entries, as in '- {slice: GLOB}'");
	int rc = 0;
	for (const struct lm_member *item = at.member->value->members; item && !rc;
	     item = item->next)
		rc = check_record(
			(struct config_check){ at.key, item, "an entry of domains", at.err });
	return rc;
}

int lm_config_check_keys(const struct lm_node *root, struct lm_error *err)
{
	return check_keys(top_keys, root, "", err);
}

static bool drop_unknown(const struct config_key *keys, const char *parent,
			 const struct lm_node **node, struct lm_arena *arena,
			 struct lm_buf *dropped)
{
	const struct lm_node *whole = *node;
	if (!keys || !whole || (whole->kind != LM_NODE_MAP && whole->kind != LM_NODE_LIST))
		return true;
	struct lm_node *rest = lm_arena_alloc(arena, sizeof(*rest));
	if (!(*node = rest))
		return false;
	rest->kind = whole->kind;
	struct lm_member **end = &rest->members;
	for (const struct lm_member *at = whole->members; at; at = at->next) {
		const struct config_key item = { parent, .inner = keys };
		const struct config_key *key =
			at->key ? find_key(keys, &(struct lm_nearest){ .typed = at->key }) : &item;
		if (!key) {
			lm_buf_printf(dropped, "%s%s%s%.80s (%s)", dropped->size ? ", " : "",
				      parent, *parent ? "." : "", at->key, at->origin);
			continue;
		}
		if (!(*end = lm_arena_alloc(arena, sizeof(**end))))
			return false;
		**end = (struct lm_member){ at->key, at->origin, at->value };
		if (key->check != check_scenarios &&
		    !drop_unknown(key->inner, key->name, &(*end)->value, arena, dropped))
			return false;
		end = &(*end)->next;
	}
	return true;
}

bool lm_config_drop_unknown(const struct lm_node **root, struct lm_arena *arena,
			    struct lm_buf *dropped)
{
	return drop_unknown(top_keys, "", root, arena, dropped) && !dropped->failed;
}
