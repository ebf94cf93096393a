#include "hunt/rounds.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "base/host.h"
#include "base/path.h"

#define STAMP_SIZE 96

static const char *stamp_of(const struct stat *file, char stamp[STAMP_SIZE])
{
	snprintf(stamp, STAMP_SIZE, "%ju:%jd:%jd.%09ld", (uintmax_t)file->st_ino,
		 (intmax_t)file->st_size, (intmax_t)file->st_mtim.tv_sec, file->st_mtim.tv_nsec);
	return stamp;
}

static bool has_stamp(const json_t *traces, const char *stamp)
{
	for (size_t i = 0; i < json_array_size(traces); i++)
		if (!strcmp(lm_json_text_at(json_array_get(traces, i), "stamp"), stamp))
			return true;
	return false;
}

/* What came through a pipe has no stamp, and is part of no other round. */
static bool holds(const json_t *round, const json_t *traces)
{
	for (size_t i = 0; i < json_array_size(traces); i++)
		if (!has_stamp(json_object_get(round, "traces"),
			       lm_json_text_at(json_array_get(traces, i), "stamp")))
			return false;
	return json_array_size(traces);
}

bool lm_hunt_has_trace(const json_t *hunt, const struct stat *file)
{
	char stamp[STAMP_SIZE];
	const json_t *rounds = json_object_get(hunt, "rounds");
	for (size_t i = 0; i < json_array_size(rounds); i++)
		if (has_stamp(json_object_get(json_array_get(rounds, i), "traces"),
			      stamp_of(file, stamp)))
			return true;
	return false;
}

static int copy_trace(const char *from, const char *to, struct lm_error *err)
{
	FILE *file;
	int rc = lm_file_open(from, err, &file);
	if (rc)
		return rc;
	struct stat st;
	struct lm_output_terms terms = { 0 };
	struct lm_output output = { 0 };
	ssize_t size = fstat(fileno(file), &st);
	if (!size)
		lm_output_terms_add(&terms, &st);
	if (!size && !(rc = lm_output_open_as(&output, to, &terms, err))) {
		/* The first shares the blocks where it can, but stays within one file system. */
		while (copy_file_range(fileno(file), NULL, fileno(output.stream), NULL, INT_MAX,
				       0) > 0)
			continue;
		while ((size = sendfile(fileno(output.stream), fileno(file), NULL, INT_MAX)) > 0)
			continue;
	}
	if (size < 0)
		rc = lm_fail(err, LM_EOUTPUT, "%s: cannot copy to %s: %s", from, to,
			     strerror(errno));
	if (!rc)
		rc = lm_output_commit(&output, err);
	lm_output_abandon(&output);
	fclose(file);
	return rc;
}

/* A folder that an interrupted run left keeps what it has, and its number. */
static int add_round(struct lm_hunts *hunts, json_t *hunt, json_t *traces,
		     const struct lm_paths *files, const char *scenario, struct lm_error *err,
		     json_t **ret)
{
	json_t *rounds = json_object_get(hunt, "rounds");
	int number = lm_hunt_number(json_array_get(rounds, json_array_size(rounds) - 1)) + 1;
	json_t *round =
		json_pack("{si so so sO s[]}", "number", number, "time", lm_json_time(time(NULL)),
			  "scenario", lm_json_text(scenario), "traces", traces, "reports");
	if (json_array_append_new(rounds, round) != 0)
		return lm_fail_memory(err);
	const char *folder;
	while ((folder = lm_round_path(hunts, hunt, round, "traces")) && access(folder, F_OK) == 0)
		json_integer_set(json_object_get(round, "number"), ++number);
	int rc = folder ? lm_make_directories(folder, err) : lm_fail_memory(err);
	for (size_t i = 0; !rc && i < files->list.count; i++) {
		json_t *name = lm_json_text(lm_path_name(files->list.items[i]));
		const char *to =
			name ? lm_path_from(folder, json_string_value(name), &hunts->arena) : NULL;
		for (size_t n = 2; to && access(to, F_OK) == 0; n++)
			to = lm_arena_printf(&hunts->arena, "%s/%zu-%s", folder, n,
					     json_string_value(name));
		json_decref(name);
		rc = to && !json_object_set_new(json_array_get(traces, i), "copy",
						json_string(lm_path_name(to)))
			     ? copy_trace(files->list.items[i], to, err)
			     : lm_fail_memory(err);
	}
	if (rc || (rc = lm_hunts_save(hunts, hunt, err)))
		return rc;
	lm_note("kept as round %d of hunt %d", number, lm_hunt_number(hunt));
	*ret = round;
	return 0;
}

int lm_round_take(struct lm_hunts *hunts, json_t *hunt, const struct lm_paths *traces,
		  const char *scenario, struct lm_error *err, json_t **ret)
{
	*ret = NULL;
	struct lm_paths files = { 0 };
	json_t *stamped = json_array();
	char own[64];
	snprintf(own, sizeof(own), "/" LM_STATE_DIRECTORY "/hunts/%d/", lm_hunt_number(hunt));
	size_t copies = 0;
	bool has_room = true;
	lm_vec_for_each(const char *const, path, &traces->list) {
		char real[PATH_MAX], stamp[STAMP_SIZE];
		struct stat st;
		if (!strcmp(*path, "-") || !realpath(*path, real) || stat(real, &st) != 0 ||
		    !S_ISREG(st.st_mode) || has_stamp(stamped, stamp_of(&st, stamp)))
			continue;
		copies += strstr(real, own) != NULL;
		lm_json_push(&stamped,
			     json_pack("{so ss}", "path", lm_json_text(*path), "stamp", stamp));
		has_room &= lm_vec_append(&files.list, *path);
	}
	bool is_known = copies && copies == files.list.count;
	size_t at;
	json_t *round;
	json_array_foreach(json_object_get(hunt, "rounds"), at, round) {
		if (!holds(round, stamped))
			continue;
		is_known = true;
		if (json_array_size(json_object_get(round, "traces")) == files.list.count)
			*ret = round;
	}
	int rc = !stamped || !has_room ? lm_fail_memory(err)
		 : is_known	       ? 0
			    : add_round(hunts, hunt, stamped, &files, scenario, err, ret);
	json_decref(stamped);
	lm_vec_deinit(&files.list);
	return rc;
}

int lm_round_add_report(struct lm_hunts *hunts, json_t *hunt, json_t *round, const json_t *report,
			const struct lm_output_terms *terms, struct lm_error *err)
{
	struct lm_buf text = { 0 }, last = { 0 };
	lm_json_dump(report, &text);
	const char *name = lm_round_report(round);
	const char *path = name ? lm_round_path(hunts, hunt, round, name) : NULL;
	bool is_same = path && lm_path_is_file(path) &&
		       !lm_file_read(path, text.size, err, &last) &&
		       lm_span_equal(lm_buf_span(&last), lm_buf_span(&text));
	char unused[32] = "report.json";
	for (int n = 2; (path = lm_round_path(hunts, hunt, round, unused)) && !access(path, F_OK);
	     n++)
		snprintf(unused, sizeof(unused), "report-%d.json", n);
	int rc = 0;
	if (text.failed || !path ||
	    json_object_set_new(round, "scenario",
				lm_json_text(lm_json_text_at(report, "scenario"))) ||
	    (!is_same &&
	     json_array_append_new(json_object_get(round, "reports"), json_string(unused))))
		rc = lm_fail_memory(err);
	else if (!is_same && !(rc = lm_file_write_as(path, terms, lm_buf_span(&text), err)))
		rc = lm_hunts_save(hunts, hunt, err);
	lm_buf_deinit(&text);
	lm_buf_deinit(&last);
	return rc;
}

bool lm_hunt_last_two(const json_t *hunt, const char *scenario, const json_t *ret[2])
{
	const json_t *rounds = json_object_get(hunt, "rounds");
	size_t wanted = 2;
	for (size_t at = json_array_size(rounds); wanted && at--;) {
		const json_t *round = json_array_get(rounds, at);
		const char *own = lm_json_text_at(round, "scenario");
		bool counts = !scenario || !own || !strcmp(own, scenario);
		for (size_t later = at + 1; counts && later < json_array_size(rounds); later++)
			counts = !holds(json_array_get(rounds, later),
					json_object_get(round, "traces"));
		if (!counts)
			continue;
		scenario = scenario ? scenario : own;
		ret[--wanted] = round;
	}
	return !wanted;
}
