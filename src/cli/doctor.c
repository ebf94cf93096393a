/* doctor.c - `lagmap doctor`: whether this program and this project are fit for use. */
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/version.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "config/files.h"
#include "report/self_check.h"

#define TRACEFS "/sys/kernel/tracing"

struct checkup {
	bool is_quiet;
	struct lm_buf out;
	unsigned passed, failed;
	struct lm_error first_failure;
	struct lm_arena arena;
};

static void put_line(struct checkup *checkup, const char *mark, const char *name, const char *text)
{
	lm_buf_printf(&checkup->out, "%-5s %-10s ", mark, name);
	for (struct lm_span rest = lm_span_of(text ? text : "out of memory"); rest.at;) {
		lm_escape_terminal(&checkup->out, lm_span_split(&rest, '\n'));
		lm_buf_printf(&checkup->out, "\n%*s", rest.at ? 17 : 0, "");
	}
}

/* A check that fails says why in *err; one that passes says `good`. */
static void conclude(struct checkup *checkup, const char *name, int rc, const struct lm_error *err,
		     const char *good)
{
	if (rc && !checkup->failed++)
		checkup->first_failure = *err;
	checkup->passed += !rc;
	if (rc || !checkup->is_quiet)
		put_line(checkup, rc ? "FAIL" : "ok", name, rc ? err->message : good);
}

static void check_detectors(struct checkup *checkup, const struct lm_catalog *catalog, int rc,
			    struct lm_error *err)
{
	if (!rc)
		rc = lm_self_check_catalog(catalog, err);
	size_t own = 0, off = 0;
	lm_vec_for_each(const struct lm_detector, detector, &catalog->detectors) {
		own += !detector->is_built_in;
		off += detector->is_off;
	}
	conclude(checkup, "detectors", rc, err,
		 lm_arena_printf(&checkup->arena, "%zu built in, %zu of your own, %zu switched off",
				 catalog->detectors.count - own, own, off));
}

/* What the config says of detectors can only be checked with them, so that comes second. */
static void check_project(struct checkup *checkup, const struct lm_call *call)
{
	struct lm_error err;
	struct lm_settings settings;
	int rc = lm_settings_for_scenario(&settings, call, NULL, &err);
	conclude(checkup, "config", rc, &err,
		 settings.path ? settings.path : "none; 'lagmap init TRACE' writes one");
	lm_vec_for_each(const char *, warning, &settings.warnings)
		lm_console_warn("%s", *warning);

	const struct lm_settings bare = { .temp_prefix = LM_DEFAULT_TEMP_PREFIX,
					  .state_directory = settings.state_directory };
	struct lm_catalog catalog;
	rc = lm_catalog_init(&catalog, rc ? &bare : &settings, &err);
	check_detectors(checkup, &catalog, rc, &err);
	lm_catalog_deinit(&catalog);
	lm_settings_deinit(&settings);
}

/* Where .lagmap is yet to be made, it is its parent that must be writable. Nothing is left behind.
 */
static int try_writing(const struct lm_config_files *files, struct lm_arena *arena,
		       struct lm_error *err)
{
	bool exists = access(files->state_directory, F_OK) == 0;
	const char *path =
		lm_path_from(exists ? files->state_directory : files->directory, ".doctor", arena);
	if (!path)
		return lm_fail_memory(err);
	struct lm_output output;
	int rc = lm_output_open(&output, path, err);
	lm_output_abandon(&output);
	if (rc)
		lm_error_prefix(err, "reports cannot be saved in %s: ", files->state_directory);
	return rc;
}

static void check_state_directory(struct checkup *checkup, const struct lm_config_files *files)
{
	struct lm_error err;
	conclude(checkup, "output", try_writing(files, &checkup->arena, &err), &err,
		 lm_arena_printf(&checkup->arena, "%s is writable", files->state_directory));
}

static const char *find_on_path(const char *program, struct lm_arena *arena)
{
	for (struct lm_span rest = lm_span_of(getenv("PATH")); rest.at;) {
		struct lm_span directory = lm_span_split(&rest, ':');
		const char *path = lm_arena_printf(arena, "%.*s%s/%s", LM_SPAN_ARG(directory),
						   directory.size ? "" : ".", program);
		if (path && lm_path_is_file(path) && access(path, X_OK) == 0)
			return path;
	}
	return NULL;
}

/* Asking adb for devices would start its server, and tracefs belongs to whoever is tracing, so
 * both are only looked for. */
static void report_recorders(struct checkup *checkup)
{
	const char *adb = find_on_path("adb", &checkup->arena);
	bool has_tracefs = lm_path_is_directory(TRACEFS);
	if (checkup->is_quiet) {
		lm_buf_printf(&checkup->out, "optional: adb %s, tracefs %s\n",
			      adb ? "found" : "not found", has_tracefs ? "found" : "not found");
		return;
	}
	put_line(checkup, "info", "adb",
		 adb ? lm_arena_printf(&checkup->arena, "%s; 'adb devices' lists devices", adb)
		     : "not on PATH; needed only to record on Android");
	put_line(checkup, "info", "tracefs",
		 has_tracefs ? TRACEFS " exists" : "no " TRACEFS "; needed only to record here");
}

static int examine(struct checkup *checkup, const struct lm_call *call, struct lm_error *err)
{
	struct lm_config_files files;
	if (!lm_config_files_locate(&files, lm_call_value(call, "config"), &checkup->arena))
		return lm_fail_memory(err);
	lm_buf_puts(&checkup->out, "lagmap " LM_VERSION ", config ");
	lm_escape_terminal(&checkup->out,
			   lm_span_of(files.shared.path ? files.shared.path : "none"));
	lm_buf_putc(&checkup->out, '\n');

	check_project(checkup, call);
	check_state_directory(checkup, &files);
	conclude(checkup, "engine", lm_self_check(err), err,
		 "the built-in trace gives its known findings");
	report_recorders(checkup);
	lm_buf_printf(&checkup->out, "%u of %u checks passed\n", checkup->passed,
		      checkup->passed + checkup->failed);

	int rc = lm_console_print(&checkup->out, err);
	if (rc || !checkup->failed)
		return rc;
	*err = checkup->first_failure; /* for the run log */
	return LM_EXIT_GATE_FAILED;
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct checkup checkup = { .is_quiet = lm_call_has(call, "quiet") };
	int rc = examine(&checkup, call, err);
	lm_buf_deinit(&checkup.out);
	lm_arena_deinit(&checkup.arena);
	return rc;
}

static const struct lm_option options[] = {
	{ "quiet", 'q', NULL, "print three lines, and any failures" },
	{ 0 },
};

const struct lm_command lm_command_doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "check the config, your detectors and lagmap itself",
	.description =
		"Checks the config and your own detectors, that .lagmap/ can be written, and\n"
		"that a built-in trace gives its known findings. Exits 1 if any of these fails.\n"
		"Also says whether adb and tracefs are present, which only recording needs.",
	.examples = "lagmap doctor\nlagmap doctor -q",
	.options = { options, lm_config_options },
	.run = run,
};
