/* cmd_doctor.c - `lagmap doctor`: whether this program and this project are fit for use. */
#include <stdlib.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/version.h"
#include "cli/console.h"
#include "cli/doctor_lines.h"
#include "cli/recording.h"
#include "config/files.h"
#include "engine/settings.h"
#include "record/kernel/tracefs.h"
#include "report/self_check.h"

static void check_detectors(struct lm_doctor *doctor, struct lm_arena *arena,
			    const struct lm_catalog *catalog, int rc, struct lm_error *err)
{
	if (!rc)
		rc = lm_self_check_catalog(catalog, err);
	size_t own = 0, off = 0;
	lm_vec_for_each(const struct lm_detector, detector, &catalog->detectors) {
		own += !detector->is_built_in;
		off += detector->is_off;
	}
	lm_doctor_conclude(doctor, "detectors", rc, err,
			   lm_arena_printf(arena, "%zu built in, %zu of your own, %zu switched off",
					   catalog->detectors.count - own, own, off));
}

/* What the config says of detectors can only be checked with them, so that comes second. */
static void check_project(struct lm_doctor *doctor, struct lm_arena *arena,
			  const struct lm_call *call)
{
	struct lm_error err;
	struct lm_settings settings;
	int rc = lm_settings_for_scenario(&settings, call, NULL, &err);
	lm_doctor_conclude(doctor, "config", rc, &err,
			   settings.path ? settings.path : "none; 'lagmap init TRACE' writes one");
	lm_vec_for_each(const char *, warning, &settings.warnings)
		lm_warn("%s", *warning);

	const struct lm_settings bare = { .temp_prefix = LM_DEFAULT_TEMP_PREFIX,
					  .state_directory = settings.state_directory };
	struct lm_catalog catalog;
	rc = lm_catalog_init(&catalog, rc ? &bare : &settings, &err);
	check_detectors(doctor, arena, &catalog, rc, &err);
	lm_catalog_deinit(&catalog);
	lm_settings_deinit(&settings);
}

/* Where a folder is yet to be made, it is its parent that must be writable. Nothing is left behind.
 */
static int try_writing(const struct lm_config_files *files, struct lm_arena *arena,
		       struct lm_error *err)
{
	struct stat st;
	const char *folder = lm_path_from(files->state_directory, "out", arena);
	if (folder && lstat(folder, &st) != 0)
		folder = lstat(files->state_directory, &st) ? files->directory
							    : files->state_directory;
	const char *path = folder ? lm_path_from(folder, ".doctor", arena) : NULL;
	if (!path)
		return lm_fail_memory(err);
	struct lm_output output;
	int rc = lm_output_open(&output, path, err);
	lm_output_abandon(&output);
	if (rc)
		lm_error_prefix(err, "reports cannot be saved in %s: ", files->state_directory);
	return rc;
}

static void check_state_directory(struct lm_doctor *doctor, struct lm_arena *arena,
				  const struct lm_config_files *files)
{
	struct lm_error err;
	lm_doctor_conclude(doctor, "output", try_writing(files, arena, &err), &err,
			   lm_arena_printf(arena, "%s is writable", files->state_directory));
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

/* Asking adb for devices would start its server, so it is only looked for. */
static void report_recorders(struct lm_doctor *doctor, struct lm_arena *arena,
			     const struct lm_call *call)
{
	struct lm_error err;
	const char *adb = find_on_path("adb", arena), *tracefs = NULL;
	lm_tracefs_find(lm_call_value(call, "tracefs"), arena, &err, &tracefs);
	if (doctor->is_quiet)
		lm_buf_printf(&doctor->out, "optional: adb %s, tracefs %s\n",
			      adb ? "found" : "not found", tracefs ? "found" : "not found");
	lm_doctor_inform(doctor, "adb",
			 adb ? lm_arena_printf(arena, "%s; 'adb devices' lists devices", adb)
			     : "not on PATH; needed only to record on Android");
	if (lm_call_has(call, "record"))
		lm_doctor_check_recording(doctor, call);
	else
		lm_doctor_inform(doctor, "tracefs",
				 lm_arena_printf(arena, "%s; --record checks recording here",
						 tracefs ? tracefs : "not found"));
}

static int examine(const struct lm_call *call, struct lm_arena *arena, struct lm_error *err)
{
	struct lm_config_files files;
	if (!lm_config_files_locate(&files, lm_call_value(call, "config"), arena))
		return lm_fail_memory(err);
	struct lm_doctor doctor = { .is_quiet = lm_call_has(call, "quiet") };
	lm_buf_puts(&doctor.out, "lagmap " LM_VERSION ", config ");
	lm_escape_terminal(&doctor.out, lm_span_of(files.shared.path ? files.shared.path : "none"));
	lm_buf_putc(&doctor.out, '\n');

	check_project(&doctor, arena, call);
	check_state_directory(&doctor, arena, &files);
	lm_doctor_conclude(&doctor, "engine", lm_self_check(err), err,
			   "the built-in trace gives its known findings");
	report_recorders(&doctor, arena, call);
	return lm_doctor_finish(&doctor, err);
}

static int run(const struct lm_call *call, struct lm_error *err)
{
	struct lm_arena arena = { 0 };
	int rc = examine(call, &arena, err);
	lm_arena_deinit(&arena);
	return rc;
}

const struct lm_command lm_command_doctor = {
	.name = "doctor",
	.operands = "",
	.summary = "check the config, your detectors and lagmap itself",
	.description =
		"Checks the config and your own detectors, that .lagmap/ can be written, and\n"
		"that a built-in trace gives its known findings. Exits 1 if any of these fails.\n"
		"Also says whether adb and tracefs are present, which only recording needs.\n"
		"With --record, it checks all that 'lagmap record' needs, and changes nothing.",
	.examples = "lagmap doctor\nlagmap doctor -q\nsudo lagmap doctor --record",
	.options = { lm_doctor_options, lm_config_options, lm_tracefs_options },
	.run = run,
};
