#include "hunt/hunts.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/host.h"
#include "base/text.h"
#include "config/files.h"

#define SCHEMA 1
#define LARGEST_HUNT ((size_t)64 << 20)
#define LARGEST_NUMBER 999999999

json_t *lm_json_time(time_t moment)
{
	struct tm utc;
	char text[32];
	return gmtime_r(&moment, &utc) && strftime(text, sizeof(text), "%FT%TZ", &utc)
		       ? json_string(text)
		       : json_null();
}

static bool is_file_name(const json_t *name)
{
	return json_is_string(name) && !strchr(json_string_value(name), '/');
}

static bool is_round(json_t *round)
{
	json_int_t number;
	const char *text;
	json_t *traces, *reports, *each;
	if (json_unpack(round, "{sI ss so so}", "number", &number, "time", &text, "traces", &traces,
			"reports", &reports) != 0)
		return false;
	bool is_sound = number > 0 && number < LARGEST_NUMBER && json_is_array(traces) &&
			json_is_array(reports);
	size_t at;
	json_array_foreach(traces, at, each)
		is_sound &= lm_json_text_at(each, "path") && lm_json_text_at(each, "stamp") &&
			    is_file_name(json_object_get(each, "copy"));
	json_array_foreach(reports, at, each)
		is_sound &= is_file_name(each);
	return is_sound;
}

static int check_hunt(const char *path, json_t *hunt, struct lm_error *err)
{
	json_int_t schema = json_integer_value(json_object_get(hunt, "schema"));
	if (schema > SCHEMA)
		return lm_fail(err, LM_EINPUT, "%s: is of schema %lld, which needs a newer lagmap",
			       path, schema);
	const json_t *rounds = json_object_get(hunt, "rounds");
	if (schema < 1 || !lm_json_text_at(hunt, "question") || !lm_json_text_at(hunt, "opened") ||
	    !json_is_array(rounds))
		return lm_fail(err, LM_EINPUT,
			       "%s: damaged hunt: it needs schema, question, opened and rounds",
			       path);
	for (size_t i = 0; i < json_array_size(rounds); i++)
		if (!is_round(json_array_get(rounds, i)))
			return lm_fail(err, LM_EINPUT,
				       "%s: damaged hunt: .rounds[%zu] needs number, time, traces "
				       "and reports",
				       path, i);
	return 0;
}

static const char *path_of(struct lm_hunts *hunts, int number)
{
	return lm_arena_printf(&hunts->arena, "%s/%d/hunt.json", hunts->directory, number);
}

/* The folder's name is the number, so that one can be copied in from another machine. */
static int load_hunt(struct lm_hunts *hunts, const char *name, struct lm_error *err)
{
	int64_t number;
	if (*name < '1' || !lm_span_to_int(lm_span_of(name), &number) || number >= LARGEST_NUMBER)
		return 0;
	const char *path = path_of(hunts, (int)number);
	if (!path || !lm_path_is_file(path))
		return path ? 0 : lm_fail_memory(err);
	struct lm_buf text = { 0 };
	json_error_t fault;
	json_t *hunt = NULL;
	int rc = lm_file_read_text(path, LARGEST_HUNT, err, &text);
	if (!rc && !(hunt = json_loadb(lm_buf_text(&text), text.size, 0, &fault)))
		rc = lm_fail(err, LM_EINPUT, "%s:%d: damaged hunt: %s", path, fault.line,
			     fault.text);
	lm_buf_deinit(&text);
	if (!rc && !(rc = check_hunt(path, hunt, err))) {
		lm_json_set(&hunt, "number", json_integer(number));
		rc = json_array_append(hunts->all, hunt) ? lm_fail_memory(err) : 0;
	}
	json_decref(hunt);
	return rc;
}

int lm_hunts_init(struct lm_hunts *hunts, const char *config, enum lm_hunts_access access,
		  struct lm_error *err)
{
	*hunts = (struct lm_hunts){ .all = json_array() };
	struct lm_config_files files;
	if (!hunts->all || !lm_config_files_locate(&files, config, &hunts->arena) ||
	    !(hunts->directory = lm_path_from(files.state_directory, "hunts", &hunts->arena)))
		return lm_fail_memory(err);
	int rc = access == LM_HUNTS_CREATE ? lm_make_directories(hunts->directory, err) : 0;
	if (rc || !lm_path_is_directory(hunts->directory) ||
	    (rc = lm_host_admit(hunts->directory, err)))
		return rc;
	/* A file system without locks is still of use to one run at a time. */
	if (access != LM_HUNTS_READ && (hunts->lock = opendir(hunts->directory)))
		flock(dirfd(hunts->lock), LOCK_EX);

	struct dirent **entries;
	int count = scandir(hunts->directory, &entries, NULL, versionsort);
	if (count < 0)
		return lm_fail(err, LM_EINPUT, "%s: cannot list: %s", hunts->directory,
			       strerror(errno));
	for (int i = 0; i < count; i++) {
		rc = rc ? rc : load_hunt(hunts, entries[i]->d_name, err);
		free(entries[i]);
	}
	free(entries);
	return rc;
}

void lm_hunts_deinit(struct lm_hunts *hunts)
{
	if (hunts->lock)
		closedir(hunts->lock);
	json_decref(hunts->all);
	lm_arena_deinit(&hunts->arena);
}

json_t *lm_hunts_open_one(const struct lm_hunts *hunts)
{
	for (size_t at = json_array_size(hunts->all); at--;)
		if (!lm_json_text_at(json_array_get(hunts->all, at), "closed"))
			return json_array_get(hunts->all, at);
	return NULL;
}

json_t *lm_hunts_latest(const struct lm_hunts *hunts)
{
	json_t *hunt = lm_hunts_open_one(hunts);
	return hunt ? hunt : json_array_get(hunts->all, json_array_size(hunts->all) - 1);
}

int lm_hunts_save(struct lm_hunts *hunts, const json_t *hunt, struct lm_error *err)
{
	const char *path = path_of(hunts, lm_hunt_number(hunt));
	struct lm_buf text = { 0 };
	lm_json_dump(hunt, &text);
	int rc = !path || text.failed ? lm_fail_memory(err)
				      : lm_file_write(path, lm_buf_span(&text), err);
	lm_buf_deinit(&text);
	return rc;
}

int lm_hunts_add(struct lm_hunts *hunts, const char *question, struct lm_error *err, json_t **ret)
{
	int number = lm_hunt_number(json_array_get(hunts->all, json_array_size(hunts->all) - 1));
	const char *folder;
	/* One that has lost its hunt.json may still hold traces. */
	while ((folder = lm_arena_printf(&hunts->arena, "%s/%d", hunts->directory, ++number)) &&
	       access(folder, F_OK) == 0)
		continue;
	*ret = json_pack("{si ss si so so sn sn s[]}", "schema", SCHEMA, "kind", "hunt", "number",
			 number, "question", lm_json_text(question), "opened",
			 lm_json_time(time(NULL)), "closed", "conclusion", "rounds");
	if (json_array_append_new(hunts->all, *ret) != 0 || !folder)
		return lm_fail_memory(err);
	int rc = lm_make_directories(folder, err);
	return rc ? rc : lm_hunts_save(hunts, *ret, err);
}

int lm_hunts_close(struct lm_hunts *hunts, json_t *hunt, const char *conclusion,
		   struct lm_error *err)
{
	if (json_object_set_new(hunt, "closed", lm_json_time(time(NULL))) != 0 ||
	    json_object_set_new(hunt, "conclusion", lm_json_text(conclusion)) != 0)
		return lm_fail_memory(err);
	return lm_hunts_save(hunts, hunt, err);
}

const char *lm_round_path(struct lm_hunts *hunts, const json_t *hunt, const json_t *round,
			  const char *name)
{
	return lm_arena_printf(&hunts->arena, "%s/%d/round-%d/%s", hunts->directory,
			       lm_hunt_number(hunt), lm_hunt_number(round), name);
}

const char *lm_round_report(const json_t *round)
{
	const json_t *reports = json_object_get(round, "reports");
	return json_string_value(json_array_get(reports, json_array_size(reports) - 1));
}
