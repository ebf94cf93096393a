/* json_runs.h - the events of a JSON file, parsed on all cores.
 *
 * JSON cannot be entered in the middle with certainty: what looks like an event may lie inside a
 * string or another event. So each piece of the file is parsed ahead from its first likely event,
 * and the run that results is only a guess. The caller then walks the file from its start. Where
 * that walk arrives at the very byte at which a run began, the run is genuine and the walk jumps
 * to its end. Other runs are thrown away, so the events never depend on the number of threads.
 */
#ifndef LM_JSON_RUNS_H
#define LM_JSON_RUNS_H

#include "read/json/phases.h"

#define LM_JSON_LONGEST_EVENT ((size_t)256 << 20)

/* Events that were parsed ahead. */
struct lm_json_run {
	const char *start, *stop; /* NULL if the piece seems to hold no event */
	struct lm_json_tally tally;
};

/* A zeroed struct holds nothing. */
struct lm_json_runs {
	struct lm_source *source;
	const struct lm_input *input;
	struct lm_span bytes;
	struct lm_json_decoder *decoders; /* one per thread */
	struct lm_json_run *runs;
	size_t run_count, next_run;
	/* In the order of the file: one for the caller's use, then what the walk parsed and what a
	 * run did, by turns. */
	struct lm_backlog *backlogs;
	size_t backlog_count;
	struct lm_json_tally tally; /* of all genuine events so far */
	struct lm_json first_fault; /* among the events that were passed over */
	int64_t faults;
	bool has_no_more; /* no sound event follows the latest fault */
};

/* Parses ahead. False when out of memory; call deinit either way. */
bool lm_json_runs_init(struct lm_json_runs *runs, struct lm_source *source,
		       const struct lm_input *input, struct lm_span bytes, lm_args_ref first_ref);
void lm_json_runs_deinit(struct lm_json_runs *runs);

/* Takes events, with or without commas between them, up to the end of the bytes or a character
 * that ends a list. An event past LM_JSON_LONGEST_EVENT is cut off at that length. One that
 * is invalid JSON is passed over. */
void lm_json_runs_take(struct lm_json_runs *runs, struct lm_json *json);

/* For events from elsewhere than a list, which then follow those taken so far. */
struct lm_json_decoder *lm_json_runs_decoder(struct lm_json_runs *runs);

/* Ends the walk and closes the backlogs. False if memory ran out on the way. */
bool lm_json_runs_finish(struct lm_json_runs *runs);

#endif
