/* hunts.h - a project's numbered investigations, as they are stored.
 *
 * Hunt N is .lagmap/hunts/N/hunt.json, whose keys docs/hunt.md lists, beside a folder for each of
 * its rounds. Only that file is ever replaced, whole and under a lock on .lagmap/hunts, so readers
 * need none. Keys that this version does not know are kept.
 */
#ifndef LM_HUNTS_H
#define LM_HUNTS_H

#include <dirent.h>
#include <time.h>

#include "base/arena.h"
#include "base/file.h"
#include "render/document.h"

struct lm_hunts {
	const char *directory;
	json_t *all; /* by number; each is checked */
	DIR *lock;
	struct lm_arena arena;
};

enum lm_hunts_access {
	LM_HUNTS_READ,
	LM_HUNTS_CHANGE,
	LM_HUNTS_CREATE, /* makes the folder too */
};

/* Loads those of the project whose config is `config`: --config, or NULL. Call deinit whatever the
 * result. */
int lm_hunts_init(struct lm_hunts *hunts, const char *config, enum lm_hunts_access access,
		  struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_hunts_deinit(struct lm_hunts *hunts);

/* The newest that is open, which takes the rounds; and that or else the newest. NULL for none. */
json_t *lm_hunts_open_one(const struct lm_hunts *hunts);
json_t *lm_hunts_latest(const struct lm_hunts *hunts);

/* *ret belongs to the hunts. */
int lm_hunts_add(struct lm_hunts *hunts, const char *question, struct lm_error *err, json_t **ret);
int lm_hunts_close(struct lm_hunts *hunts, json_t *hunt, const char *conclusion,
		   struct lm_error *err);
int lm_hunts_save(struct lm_hunts *hunts, const json_t *hunt, struct lm_error *err);

/* Of a hunt or a round. */
static inline int lm_hunt_number(const json_t *numbered)
{
	return (int)json_integer_value(json_object_get(numbered, "number"));
}

/* A file in a round's folder. NULL when out of memory. */
const char *lm_round_path(struct lm_hunts *hunts, const json_t *hunt, const json_t *round,
			  const char *name);

/* The name of a round's newest report, or NULL. */
const char *lm_round_report(const json_t *round);

/* The time, as hunts store it. */
json_t *lm_json_time(time_t moment);

#endif
