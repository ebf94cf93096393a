/* fleet.h - one run of `lagmap fleet`, and its steps.
 *
 *	trace_list -> workers, which each run trace_rows -> the store -> grouping -> the summary
 *	                             merging of shards --^
 *
 * A trace's rows are a function of its bytes and the settings, and every summary reads them in the
 * order of their values and the traces' names. So shards, workers and interruptions change nothing.
 */
#ifndef LM_FLEET_H
#define LM_FLEET_H

#include "engine/reply.h"
#include "fleet/store.h"

#define LM_FLEET_SCHEMA 1
#define LM_NO_GROUP "(unknown)"

struct lm_fleet {
	struct lm_reply *reply; /* with the call, the settings and the catalog */
	struct lm_store store;
	struct lm_buf sql;	      /* the script of --sql; else empty */
	enum lm_result_format format; /* of its rows */
	bool has_findings;	      /* the detectors run too */
	int64_t shard, shards;	      /* from 0; and how many there are, or 0 */
	int64_t jobs;		      /* worker processes */
	double timeout;		      /* seconds for a trace; 0 for the default */
	double floor_ms, floor_pct;
	struct lm_paths tables; /* the CSV files beside the traces */
	json_t *warnings;	/* about the run as a whole */
	struct lm_arena arena;
};

/* Tells the host, and keeps it for the summary. */
void lm_fleet_warn(struct lm_fleet *fleet, const char *id, const char *format, ...) LM_PRINTF(3);

/* The steps. Each leaves its failure in the store. */

/* Lists the call's traces, and puts those that must be read in the table `queue`. */
void lm_fleet_list(struct lm_fleet *fleet);

/* Lists one more, which can be opened as `path`. */
void lm_fleet_enlist(struct lm_fleet *fleet, const char *path, const char *name, int64_t size,
		     int64_t mtime);

/* Empties the queue. */
void lm_fleet_work(struct lm_fleet *fleet);

/* Fails if the query has failed on that many traces, and worked on none. */
void lm_fleet_check_query(struct lm_store *store, int64_t failures);

/* In place of listing and working: lists what the operands, which are stores, have listed. */
void lm_fleet_merge(struct lm_fleet *fleet);

/* Makes the table member(id, label): each trace that was read, with its group. Under --by,
 * unread(id, label) has the others, with NULL where only their bytes could tell. */
void lm_fleet_group(struct lm_fleet *fleet);

/* What fleet.json holds. NULL after a failure. */
json_t *lm_fleet_summarize(struct lm_fleet *fleet, bool has_causes);

/* The document's `comparison`, of two of its `groups`; null if none is due. */
json_t *lm_fleet_contrast(struct lm_fleet *fleet, const json_t *groups);

/* Writes the rows of --sql through the request's `write`. */
void lm_fleet_print_rows(struct lm_fleet *fleet);

/* All of the steps, as the `answer` of a command that has the flags of `lagmap fleet`. It forks, so
 * it is no part of the engine. The reply of a shard or a query has no `render`. */
int lm_fleet_answer(struct lm_reply *reply, struct lm_error *err);

void lm_fleet_render(const json_t *document, const struct lm_page *page);
int lm_fleet_write_page(struct lm_reply *reply, const char *title, FILE *out, struct lm_error *err);

/* The path of a file in a trace's folder, if there is one; else NULL. */
const char *lm_fleet_beside(const char *trace, const char *file, struct lm_buf *scratch);

/* Whether it is named like a CSV file. */
bool lm_fleet_is_table(const char *path);

/* Deals names into shards, and so is part of the stored format. */
uint64_t lm_fleet_hash(const char *name);

#endif
