/* rounds.h - the rounds of a hunt: each is one set of traces, with copies of them and its reports.
 *
 * A trace is known by its stamp: its file's inode, size and time of modification. So one that has
 * been moved is the same, and one that was recorded over is another.
 */
#ifndef LM_HUNT_ROUNDS_H
#define LM_HUNT_ROUNDS_H

#include "base/directory.h"
#include "hunt/hunts.h"

/* The round of the open hunt that has these traces, made if none has them or more. Paths that are
 * no files are passed over. *ret is NULL if they are only a part of a round, or are its copies. */
int lm_round_take(struct lm_hunts *hunts, json_t *hunt, const struct lm_paths *traces,
		  const char *scenario, struct lm_error *err, json_t **ret);

/* Saves the report beside the round's earlier ones, unless it is the same as the last. */
int lm_round_add_report(struct lm_hunts *hunts, json_t *hunt, json_t *round, const json_t *report,
			const struct lm_output_terms *terms, struct lm_error *err);

/* Whether some round has the file. */
bool lm_hunt_has_trace(const json_t *hunt, const struct stat *file);

/* The last two rounds of one scenario: the one named, or with NULL that of the last round. Repeats
 * that were recorded one by one and then analysed together count once. False if there are fewer. */
bool lm_hunt_last_two(const json_t *hunt, const char *scenario, const json_t *ret[2]);

#endif
