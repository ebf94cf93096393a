#include "hunt/status.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/escape.h"
#include "base/host.h"
#include "base/path.h"
#include "base/text.h"
#include "hunt/hunt_view.h"
#include "hunt/rounds.h"
#include "mark/edit.h"

#define MOST_LISTED 5

struct found_trace {
	const char *path;
	struct stat file;
};

struct standing {
	const struct lm_settings *settings;
	struct lm_hunts hunts;
	LM_VEC(struct found_trace) traces; /* the newest first */
	const char *collected;		   /* the folder that `collect` fills */
	json_t *markers;
	bool are_all_tagged; /* so `mark --remove` takes them out */
	int64_t marked_at, reported_at, compared_at;
};

static int64_t time_of(const struct stat *file)
{
	return (int64_t)file->st_mtim.tv_sec * 1000000000 + file->st_mtim.tv_nsec;
}

/* 0 if there is no such file. */
static int64_t time_at(const char *path)
{
	struct stat file;
	return path && stat(path, &file) == 0 ? time_of(&file) : 0;
}

static int compare_ages(const void *left, const void *right)
{
	const struct found_trace *a = left, *b = right;
	int64_t first = time_of(&a->file), second = time_of(&b->file);
	return first != second ? (first < second) - (first > second) : strcmp(b->path, a->path);
}

/* Unless it is gone or known. False when out of memory. */
static bool add_found(struct standing *standing, const char *path)
{
	struct found_trace trace = { path + (lm_span_starts(lm_span_of(path), "./") ? 2 : 0) };
	if (stat(path, &trace.file) != 0 || strstr(path, LM_STATE_DIRECTORY "/hunts/"))
		return true;
	lm_vec_for_each(const struct found_trace, known, &standing->traces)
		if (known->file.st_ino == trace.file.st_ino &&
		    known->file.st_dev == trace.file.st_dev)
			return true;
	return lm_vec_append(&standing->traces, trace);
}

/* By their names, since nothing is to be opened. */
static int find_traces(struct standing *standing, const char *folder, struct lm_error *err)
{
	static const char *const names =
		"?(*.@(pftrace|perfetto-trace|perfetto|trace|systrace|ctrace|atrace)|perf.data|"
		"?(*[-_.])trace*([-_.0-9]).@(txt|dat|json))?(.gz|.zst)";
	struct lm_paths files = { 0 };
	int rc = !folder ? lm_fail_memory(err)
		 : lm_path_is_directory(folder)
			 ? lm_directory_list(folder, &standing->hunts.arena, err, &files)
			 : 0;
	lm_vec_for_each(const char *, path, &files.list) {
		if (!rc && fnmatch(names, lm_path_name(*path), FNM_EXTMATCH) == 0 &&
		    !add_found(standing, *path))
			rc = lm_fail_memory(err);
	}
	lm_vec_deinit(&files.list);
	return rc;
}

/* A line that `mark` added, or one with a string that begins with the temporary prefix. */
static void find_markers_in(struct standing *standing, const char *name, const char *path,
			    struct lm_span text, const char *opening)
{
	if (!lm_span_find(text, LM_MARK_TAG) && !lm_span_find(text, opening))
		return;
	standing->marked_at = LM_MAX(standing->marked_at, time_at(path));
	for (size_t number = 1; text.size; number++) {
		struct lm_span line = lm_span_split(&text, '\n');
		enum lm_mark_line kind = lm_mark_line_kind(line);
		if (!kind && !lm_span_find(line, opening))
			continue;
		standing->are_all_tagged &= kind == LM_LINE_BEGINS || kind == LM_LINE_ENDS;
		lm_json_push(&standing->markers, json_pack("{so sI}", "file", lm_json_text(name),
							   "line", (json_int_t)number));
	}
}

static int find_markers(struct standing *standing, struct lm_error *err)
{
	struct lm_listing listing;
	struct lm_buf path = { 0 }, text = { 0 };
	int rc = lm_listing_init(&listing, standing->settings->root, err);
	const char *gaps = NULL, *opening = lm_arena_printf(&listing.arena, "\"%s",
							    standing->settings->temp_prefix);
	for (size_t i = 0; !rc && opening && i < listing.sources.count; i++) {
		const char *name = listing.sources.items[i].path;
		const char *whole = lm_listing_path(&listing, name, &path);
		text.size = 0;
		if (!path.failed && lm_file_read_text(whole, LM_LARGEST_SOURCE, err, &text))
			rc = lm_gaps_take(&listing.gaps, &listing.arena, err);
		else
			find_markers_in(standing, name, whole, lm_buf_span(&text), opening);
	}
	if (!rc && (!opening || path.failed || !lm_listing_describe_gaps(&listing, &gaps)))
		rc = lm_fail_memory(err);
	if (gaps)
		lm_warn("%s", gaps);
	lm_buf_deinit(&path);
	lm_buf_deinit(&text);
	lm_listing_deinit(&listing);
	return rc;
}

/* `trace` may be NULL. */
static json_t *next_step(const char *command, const char *trace, const char *reason)
{
	struct lm_buf line = { 0 };
	lm_buf_puts(&line, command);
	if (trace && *trace == '-')
		lm_buf_puts(&line, " --");
	if (trace)
		lm_shell_put_word(&line, lm_span_of(trace));
	json_t *step = json_pack("{so ss}", "command", lm_json_buf(&line), "reason", reason);
	lm_buf_deinit(&line);
	return step;
}

static json_t *choose_step(struct standing *standing)
{
	const char *record =
		standing->settings->package ? "lagmap collect" : "lagmap record -- PROGRAM";
	const struct found_trace *newest = standing->traces.count ? standing->traces.items : NULL;
	int64_t recorded_at = newest ? time_of(&newest->file) : 0;
	const json_t *hunt = lm_hunts_open_one(&standing->hunts), *pair[2];
	const json_t *rounds = json_object_get(hunt, "rounds");
	const json_t *last = json_array_get(rounds, json_array_size(rounds) - 1);
	const char *name = lm_round_report(last);
	int64_t kept_at = last ? time_at(lm_round_path(&standing->hunts, hunt, last, "traces")) : 0;
	bool has_pair = lm_hunt_last_two(hunt, NULL, pair),
	     is_marked = json_array_size(standing->markers);

	bool is_collected = newest && lm_span_starts(lm_span_of(newest->path), standing->collected);
	/* `why` gives no report to a round of several. */
	bool wants_report = !name && !has_pair &&
			    (is_collected || json_array_size(json_object_get(last, "traces")) < 2);
	bool is_unread = !newest ? false
			 : !hunt ? recorded_at > standing->reported_at
			 : lm_hunt_has_trace(hunt, &newest->file) ? wants_report
								  : recorded_at >= kept_at;
	if (is_unread && is_collected)
		return next_step("lagmap analyze", standing->collected,
				 "the newest traces have no report");
	if (is_unread)
		return next_step(hunt ? "lagmap why" : "lagmap analyze", newest->path,
				 "the newest trace has no report");
	if (has_pair && standing->compared_at < kept_at)
		return next_step("lagmap compare", NULL,
				 "the last two rounds have not been compared");
	if (is_marked && hunt && standing->marked_at > LM_MAX(recorded_at, kept_at))
		return next_step(record, NULL,
				 "marked sources have changed since the last recording");
	if (is_marked && (has_pair || !hunt))
		return next_step(standing->are_all_tagged ? "lagmap mark --remove" : "", NULL,
				 standing->are_all_tagged
					 ? "temporary markers are left"
					 : "take the temporary markers out by hand");
	if (has_pair)
		return next_step("lagmap hunt --done", NULL,
				 "if the comparison answers the question");
	if (last)
		return next_step(record, NULL, "once you have changed the code or added markers");
	if (hunt || (!newest && !standing->reported_at))
		return next_step(record, NULL, "there is no trace to start from");
	return next_step("lagmap hunt \"QUESTION\"", NULL,
			 "to keep each round while you mend a finding");
}

static json_t *list_traces(const struct standing *standing)
{
	json_t *list = json_array();
	lm_vec_for_each(const struct found_trace, trace, &standing->traces)
		lm_json_push(&list, json_pack("{so sI so}", "path", lm_json_text(trace->path),
					      "bytes", (json_int_t)trace->file.st_size, "time",
					      lm_json_time(trace->file.st_mtime)));
	return list;
}

/* The one that `analyze` saved, unless `why` has since given a round one. */
static const char *find_last_report(struct standing *standing)
{
	const char *saved = lm_path_from(standing->settings->out_directory, "report.json",
					 &standing->hunts.arena);
	const json_t *hunt = lm_hunts_latest(&standing->hunts),
		     *rounds = json_object_get(hunt, "rounds");
	for (size_t at = json_array_size(rounds); saved && at--;) {
		const json_t *round = json_array_get(rounds, at);
		const char *name = lm_round_report(round);
		const char *own = name ? lm_round_path(&standing->hunts, hunt, round, name) : NULL;
		if (own)
			return time_at(own) >= time_at(saved) ? own : saved;
	}
	return saved;
}

static int survey(struct standing *standing, struct lm_error *err, json_t **status)
{
	const struct lm_settings *settings = standing->settings;
	struct lm_arena *arena = &standing->hunts.arena;
	standing->collected = lm_path_from(settings->state_directory, "traces", arena);
	int rc = find_traces(standing, standing->collected, err);
	if (rc || (rc = find_traces(standing, settings->directory, err)) ||
	    (rc = find_traces(standing, lm_path_from(settings->directory, "traces", arena), err)) ||
	    (rc = find_markers(standing, err)))
		return rc;
	const char *report = find_last_report(standing);
	standing->reported_at = time_at(report);
	json_t *gist = standing->reported_at || !report ? lm_report_gist(report) : json_null(),
	       *path;
	size_t at;
	json_array_foreach(json_object_get(gist, "traces"), at, path)
		if (json_is_string(path) && !add_found(standing, json_string_value(path)))
			rc = lm_fail_memory(err);
	if (standing->traces.items)
		qsort(standing->traces.items, standing->traces.count, sizeof(struct found_trace),
		      compare_ages);
	standing->compared_at =
		time_at(lm_path_from(settings->out_directory, "comparison.json", arena));
	const json_t *hunt = lm_hunts_open_one(&standing->hunts);
	lm_json_set(status, "hunt",
		    hunt ? json_pack("{si sO sI}", "number", lm_hunt_number(hunt), "question",
				     json_object_get(hunt, "question"), "rounds",
				     (json_int_t)json_array_size(json_object_get(hunt, "rounds")))
			 : json_null());
	lm_json_set(status, "traces", list_traces(standing));
	lm_json_set(status, "markers", json_incref(standing->markers));
	lm_json_set(status, "next", choose_step(standing));
	lm_json_set(status, "report", gist);
	return rc;
}

int lm_status_create(const struct lm_settings *settings, const char *config, const char *fault,
		     struct lm_error *err, json_t **ret)
{
	json_t *status =
		json_pack("{s{so so so so}}", "config", "path", lm_json_text(settings->path),
			  "process", lm_json_text(settings->process), "scenario",
			  lm_json_text(settings->scenario), "error", lm_json_text(fault));
	struct standing standing = { settings, .markers = json_array(), .are_all_tagged = true };
	int rc = lm_hunts_init(&standing.hunts, config, LM_HUNTS_READ, err);
	if (fault)
		lm_json_set(&status, "next",
			    next_step("lagmap doctor", NULL, "once the config is mended"));
	else if (!rc)
		rc = survey(&standing, err, &status);
	json_decref(standing.markers);
	lm_vec_deinit(&standing.traces);
	lm_hunts_deinit(&standing.hunts);
	if (rc || !status) {
		json_decref(status);
		return rc ? rc : lm_fail_memory(err);
	}
	*ret = status;
	return 0;
}

/* The first few objects by `key`, with the line that one may have. */
static void render_listed(const json_t *objects, const char *label, const char *key,
			  const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	size_t count = json_array_size(objects);
	for (size_t i = 0; i < LM_MIN(count, MOST_LISTED); i++) {
		const json_t *object = json_array_get(objects, i);
		lm_buf_printf(&text, "%s%s", i ? ", " : "", lm_json_text_at(object, key));
		if (json_object_get(object, "line"))
			lm_buf_printf(&text, ":%.0f", lm_json_number_at(object, "line"));
	}
	if (count > MOST_LISTED)
		lm_buf_printf(&text, " and %zu more", count - MOST_LISTED);
	lm_buf_puts(&text, count ? "" : "none");
	if (objects)
		lm_page_item(page, label, &text);
	lm_buf_deinit(&text);
}

void lm_status_render(const json_t *document, const struct lm_page *page)
{
	struct lm_buf text = { 0 };
	const json_t *config = json_object_get(document, "config"),
		     *hunt = json_object_get(document, "hunt");
	const char *error = lm_json_text_at(config, "error"),
		   *path = lm_json_text_at(config, "path");
	lm_buf_puts(&text, error ? error : path ? path : "none");
	static const char *const keys[] = { "process", "scenario" };
	for (size_t i = 0; !error && i < LM_COUNT(keys); i++)
		if (lm_json_text_at(config, keys[i]))
			lm_buf_printf(&text, ", %s %s", keys[i], lm_json_text_at(config, keys[i]));
	lm_page_item(page, "Config", &text);
	if (json_is_object(hunt)) {
		double rounds = lm_json_number_at(hunt, "rounds");
		lm_buf_printf(&text, "%d, with %.0f round%s: %s", lm_hunt_number(hunt), rounds,
			      rounds == 1 ? "" : "s", lm_json_text_at(hunt, "question"));
		lm_page_item(page, "Hunt", &text);
	}
	render_listed(json_object_get(document, "traces"), "Traces", "path", page);
	render_listed(json_object_get(document, "markers"), "Markers", "file", page);
	const json_t *report = json_object_get(document, "report"),
		     *next = json_object_get(document, "next");
	if (json_is_object(report)) {
		lm_report_gist_render(report, page);
	} else if (report) {
		lm_buf_puts(&text, "none");
		lm_page_item(page, "Report", &text);
	}
	const char *command = lm_json_text_at(next, "command");
	lm_page_paragraph(page, "Next: %s%s%s", command, *command ? "  # " : "",
			  lm_json_text_at(next, "reason"));
	lm_buf_deinit(&text);
}
