/* parts.h - what timeline.c puts together. Each adds its columns to the pack, and the module of
 * the same name in viewer/trace/ reads them.
 */
#ifndef LM_PAGE_PARTS_H
#define LM_PAGE_PARTS_H

#include "page/pack.h"
#include "page/timeline.h"
#include "realtime/ledger.h"
#include "report/report_places.h"

void lm_pack_states(struct lm_pack *pack, const struct lm_trace *trace);
void lm_pack_counters(struct lm_pack *pack, const struct lm_trace *trace);
void lm_pack_samples(struct lm_pack *pack, const struct lm_trace *trace);

/* The job must have no causes. */
int lm_pack_sites(struct lm_pack *pack, const struct lm_why *why, struct lm_placing_job job,
		  struct lm_error *err);

typedef void lm_pack_fn(struct lm_pack *pack, const struct lm_trace *trace);

/* Decoding the arguments is slow, so the other columns are packed beside it, and come first. Stops,
 * with LM_EINPUT, after `most` arguments. */
int lm_pack_args(struct lm_pack *pack, struct lm_trace *trace, size_t most, lm_pack_fn *pack_others,
		 struct lm_error *err);

/* Returns what the manifest says of the blocks; NULL when out of memory. */
json_t *lm_pack_blocks(struct lm_pack *pack, const struct lm_rt_ledger *ledger);

/* Gives what the manifest says of the episodes; NULL when out of memory. */
int lm_pack_why(struct lm_pack *pack, const struct lm_timeline *timeline, struct lm_error *err,
		json_t **ret);

/* When the first block ran, which may be before the trace's first event; INT64_MAX if unknown. */
int64_t lm_page_first_block(const struct lm_rt_ledger *ledger);

/* The report without what the page does not show. NULL when out of memory. */
json_t *lm_page_report(const json_t *report);

/* Appends, as JSON, each row's worst occurrence in this trace: a list for the markers, then one
 * for each detector. */
void lm_page_put_worst(const struct lm_pack *pack, const struct lm_timeline *timeline,
		       struct lm_buf *out);

/* Fails with LM_EINPUT, and says how to get a part of the trace that fits. */
int lm_page_refuse(const struct lm_trace *trace, const char *what, size_t most,
		   struct lm_error *err);

#endif
