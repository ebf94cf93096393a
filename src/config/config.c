#include "config/config.h"

#include <errno.h>
#include <unistd.h>

#include "base/host.h"
#include "base/nearest.h"
#include "config/config_parts.h"
#include "config/files.h"
#include "wire/buf.h"

/* The config's trees, and the part of two of them that describes the scenario picked. */
struct layers {
	const struct lm_node *merged, *scenario;
	const struct lm_node *local, *local_scenario;
};

/* Echolot allows any key, and has some for its agent. */
static int adopt(const char *path, const struct lm_node **tree, struct lm_arena *arena,
		 struct lm_error *err)
{
	struct lm_buf dropped = { 0 };
	int rc = lm_config_drop_unknown(tree, arena, &dropped) ? 0 : lm_fail_memory(err);
	if (!rc && dropped.size)
		lm_note("these keys mean nothing to lagmap: %s", lm_buf_text(&dropped));
	if (lm_tree_first(lm_tree_get(*tree, "detectors")))
		lm_note("%s: detectors that are not listed run too; 'NAME: false' turns one off",
			path);
	lm_buf_deinit(&dropped);
	return rc;
}

static int parse_file(const struct lm_config_file *file, bool is_echolots, struct lm_arena *arena,
		      struct lm_error *err, const struct lm_node **ret)
{
	int rc = file->path ? lm_tree_parse(file->path, file->text, arena, err, ret) : 0;
	if (!rc && is_echolots)
		rc = adopt(file->path, ret, arena, err);
	return rc ? rc : lm_config_check_keys(*ret, err);
}

static int load_layers(struct lm_settings *settings, const char *named, struct lm_error *err,
		       struct layers *layers)
{
	struct lm_arena *arena = &settings->arena;
	struct lm_config_files files;
	if (!lm_config_files_locate(&files, named, arena))
		return lm_fail_memory(err);
	int rc = lm_config_files_read(&files, arena, err);
	settings->path = files.shared.path;
	settings->sha = files.sha;
	settings->directory = files.directory;
	settings->state_directory = files.state_directory;

	const struct lm_node *shared = NULL;
	bool is_echolots =
		settings->path &&
		lm_span_starts(lm_span_of(lm_path_name(settings->path)), LM_ECHOLOT_NAME);
	if (rc || (rc = parse_file(&files.shared, is_echolots, arena, err, &shared)) ||
	    (rc = parse_file(&files.local, is_echolots, arena, err, &layers->local)))
		return rc;
	return lm_tree_merge(shared, layers->local, arena, &layers->merged) ? 0
									    : lm_fail_memory(err);
}

/* `known` holds the names that the config has. */
static int fail_scenario(const struct lm_settings *settings, const char *wanted,
			 const struct lm_member *known, struct lm_error *err)
{
	if (!known)
		return lm_fail(err, LM_EUSAGE,
			       "no scenario '%s': %s; name it under 'scenarios:' in %s", wanted,
			       settings->path ? "the config names none" : "there is no config",
			       settings->path ? settings->path : LM_CONFIG_NAME);
	struct lm_nearest nearest = { .typed = wanted };
	struct lm_buf text = { 0 };
	for (const struct lm_member *at = known; at; at = at->next) {
		lm_nearest_offer(&nearest, at->key);
		lm_buf_printf(&text, "%s%s", at == known ? "" : ", ", at->key);
	}
	if (known->next && lm_nearest_is_close(&nearest))
		lm_buf_printf(&text, "; did you mean '%s'?", nearest.best);
	int rc = lm_fail(err, LM_EUSAGE, "%s has no scenario '%s', only %s", settings->path, wanted,
			 lm_buf_text(&text));
	lm_buf_deinit(&text);
	return rc;
}

static int pick_only_scenario(struct lm_settings *settings, const char *wanted,
			      struct layers *layers, struct lm_error *err)
{
	layers->scenario = lm_tree_get(layers->merged, "scenario");
	layers->local_scenario = lm_tree_get(layers->local, "scenario");
	settings->scenario = lm_tree_text(layers->scenario, "name");
	struct lm_member only = { .key = settings->scenario };
	if (wanted && (!only.key || strcmp(only.key, wanted) != 0))
		return fail_scenario(settings, wanted, only.key ? &only : NULL, err);
	return 0;
}

static int pick_scenario(struct lm_settings *settings, const char *wanted, struct layers *layers,
			 struct lm_error *err)
{
	settings->out_directory = lm_path_from(settings->state_directory, "out", &settings->arena);
	if (!settings->out_directory)
		return lm_fail_memory(err);
	const struct lm_member *first = lm_tree_first(lm_tree_get(layers->merged, "scenarios"));
	if (!first)
		return pick_only_scenario(settings, wanted, layers, err);
	const struct lm_member *only = lm_tree_member(layers->merged, "scenario");
	if (only)
		return lm_fail(err, LM_EUSAGE,
			       "%s: 'scenario' cannot stand beside 'scenarios' (%s); move it there",
			       only->origin, lm_tree_member(layers->merged, "scenarios")->origin);

	const struct lm_member *picked = first;
	while (wanted && picked && strcmp(picked->key, wanted) != 0)
		picked = picked->next;
	if (!picked)
		return fail_scenario(settings, wanted, first, err);
	layers->scenario = picked->value;
	layers->local_scenario = lm_tree_get(lm_tree_get(layers->local, "scenarios"), picked->key);
	settings->scenario = picked->key;
	settings->scenario_was_guessed = !wanted;
	settings->out_directory =
		lm_path_from(settings->out_directory, picked->key, &settings->arena);
	return settings->out_directory ? 0 : lm_fail_memory(err);
}

static const char *anchor_glob(const struct lm_node *scenario, const char *key)
{
	const char *glob = lm_tree_text(scenario, key);
	return glob ? glob : lm_tree_text(lm_tree_get(scenario, key), "name");
}

/* No one file has both the launch and anchors, so after merging it is local.yml that decides. */
static void take_window(struct lm_settings *settings, const struct layers *layers)
{
	if (lm_tree_get(layers->local_scenario, "window")) {
		settings->window_is_launch = true;
		return;
	}
	settings->start = anchor_glob(layers->scenario, "start");
	settings->end = anchor_glob(layers->scenario, "end");
	settings->window_is_launch =
		!settings->start && !settings->end && lm_tree_get(layers->scenario, "window");
}

static bool take_project(struct lm_settings *settings, const struct lm_node *project,
			 bool has_mapping_flag)
{
	settings->package = lm_tree_text(project, "package");
	settings->process = lm_tree_text(project, "process");
	if (!settings->process)
		settings->process = settings->package;

	const struct lm_member *mapping = lm_tree_member(project, "mapping");
	if (!mapping || has_mapping_flag)
		return true;
	const char *path =
		lm_path_from(settings->directory, mapping->value->text, &settings->arena);
	if (!path || lm_path_is_file(path)) {
		settings->mapping = path;
		return path != NULL;
	}
	const char *warning =
		lm_arena_printf(&settings->arena,
				"%s: project.mapping: there is no file %s, so nothing is retraced",
				mapping->origin, path);
	return warning && lm_vec_append(&settings->warnings, warning);
}

static bool take_instrumentation(struct lm_settings *settings, const struct lm_node *section)
{
	const char *prefix = lm_tree_text(section, "temp_prefix");
	settings->temp_prefix = prefix ? prefix : LM_DEFAULT_TEMP_PREFIX;
	const struct lm_node *allowed = lm_tree_get(section, "allowed");
	settings->limits_marking = allowed != NULL;
	for (const struct lm_member *at = lm_tree_first(allowed); at; at = at->next)
		if (!lm_vec_append(&settings->allowed, at->value->text))
			return false;
	return true;
}

static bool take_domains(struct lm_settings *settings, const struct lm_node *root)
{
	const struct lm_member *at = lm_tree_first(lm_tree_get(root, "domains"));
	for (; at; at = at->next) {
		struct lm_domain domain = { .slice = lm_tree_text(at->value, "slice"),
					    .module = lm_tree_text(at->value, "module"),
					    .hint = lm_tree_text(at->value, "hint") };
		if (!lm_vec_append(&settings->domains, domain))
			return false;
	}
	return true;
}

/* A top-level section with the scenario's laid over it. */
static bool scenario_section(const struct layers *layers, const char *key, struct lm_arena *arena,
			     const struct lm_node **ret)
{
	return lm_tree_merge(lm_tree_get(layers->merged, key), lm_tree_get(layers->scenario, key),
			     arena, ret);
}

static bool take_runner(struct lm_settings *settings, const struct layers *layers)
{
	const struct lm_node *runner;
	return scenario_section(layers, "runner", &settings->arena, &runner) &&
	       lm_runner_take(runner, settings->directory, &settings->arena, &settings->runner);
}

/* The sections that do not apply are listed too, so that a slip in one is found at once. */
static bool take_detectors(struct lm_settings *settings, const struct layers *layers)
{
	const struct lm_node *detectors;
	bool ok = scenario_section(layers, "detectors", &settings->arena, &detectors) &&
		  lm_overrides_add_section(settings, detectors, true);
	const struct lm_member *at = lm_tree_first(lm_tree_get(layers->merged, "scenarios"));
	if (ok && at)
		ok = lm_overrides_add_section(settings, lm_tree_get(layers->merged, "detectors"),
					      false);
	for (; ok && at; at = at->next)
		ok = lm_overrides_add_section(settings, lm_tree_get(at->value, "detectors"), false);
	return ok;
}

static int take_glob(struct lm_settings *settings, const char *flag, const char *glob,
		     struct lm_error *err, const char **ret)
{
	if (!glob)
		return 0;
	if (!*glob)
		return lm_fail(err, LM_EUSAGE, "--%s needs a glob, and is empty", flag);
	*ret = lm_arena_copy(&settings->arena, lm_span_of(glob));
	return *ret ? 0 : lm_fail_memory(err);
}

int lm_settings_take_root(struct lm_settings *settings, const char *root, struct lm_error *err)
{
	if (root && (access(root, R_OK) != 0 || !lm_path_is_directory(root)))
		return lm_fail(err, LM_EUSAGE, "--root %s: %s; name the top folder of the checkout",
			       root, strerror(access(root, R_OK) ? errno : ENOTDIR));
	settings->is_root_given = root;
	settings->root =
		root ? lm_arena_copy(&settings->arena, lm_span_of(root)) : settings->directory;
	return settings->root ? 0 : lm_fail_memory(err);
}

/* A config is shared by builds that make no mapping. A flag is meant for this one. */
static int take_mapping(struct lm_settings *settings, const char *path, struct lm_error *err)
{
	if (!path)
		return 0;
	if (!lm_path_is_file(path))
		return lm_fail(err, LM_EINPUT,
			       "--mapping %s: there is no such file; name the build's mapping.txt",
			       path);
	settings->mapping = lm_arena_copy(&settings->arena, lm_span_of(path));
	return settings->mapping ? 0 : lm_fail_memory(err);
}

static int take_flags(struct lm_settings *settings, const struct lm_config_flags *flags,
		      struct lm_error *err)
{
	settings->process_is_from_flag = flags->process != NULL;
	if (flags->start || flags->end)
		settings->window_is_launch = false;
	int rc = take_glob(settings, "process", flags->process, err, &settings->process);
	if (!rc)
		rc = take_glob(settings, "start", flags->start, err, &settings->start);
	if (!rc)
		rc = take_glob(settings, "end", flags->end, err, &settings->end);
	if (!rc)
		rc = lm_settings_take_root(settings, flags->root, err);
	if (!rc)
		rc = take_mapping(settings, flags->mapping, err);
	for (size_t i = 0; i < flags->set_count && !rc; i++)
		rc = lm_overrides_add_flag(settings, flags->set[i], err);
	return rc;
}

int lm_settings_init(struct lm_settings *settings, const struct lm_config_flags *flags,
		     struct lm_error *err)
{
	*settings = (struct lm_settings){ .defaults = flags->defaults };
	struct layers layers = { 0 };
	int rc = load_layers(settings, flags->config, err, &layers);
	if (rc || (rc = pick_scenario(settings, flags->scenario, &layers, err)))
		return rc;

	take_window(settings, &layers);
	if (!take_project(settings, lm_tree_get(layers.merged, "project"), flags->mapping) ||
	    !take_instrumentation(settings, lm_tree_get(layers.merged, "instrumentation")) ||
	    !take_domains(settings, layers.merged) || !take_runner(settings, &layers) ||
	    !take_detectors(settings, &layers))
		return lm_fail_memory(err);
	return take_flags(settings, flags, err);
}

void lm_settings_deinit(struct lm_settings *settings)
{
	lm_vec_deinit(&settings->allowed);
	lm_vec_deinit(&settings->domains);
	lm_vec_deinit(&settings->overrides);
	lm_vec_deinit(&settings->set);
	lm_vec_deinit(&settings->warnings);
	lm_arena_deinit(&settings->arena);
}
