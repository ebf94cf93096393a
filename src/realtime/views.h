/* views.h - the ledger as the SQL views gpu_audio_*.
 *
 * The ledger is made when a query first reads one of them. Its rows are offered as private tables,
 * which index themselves; sql/gpu_audio.sql gives them their public shape.
 */
#ifndef LM_REALTIME_VIEWS_H
#define LM_REALTIME_VIEWS_H

#include "realtime/ledger.h"
#include "sql/sql.h"

struct lm_rt_views;

/* The module with the public views, to be included before a user's SQL runs. */
#define LM_RT_MODULE "gpu_audio"

/* Adds that module's tables to a connection over `trace`. No query may run there once they are
 * destroyed, or if this fails. */
int lm_rt_views_create(struct lm_trace *trace, struct lm_sql *sql, struct lm_error *err,
		       struct lm_rt_views **ret);

/* Makes the ledger unless a query has. It lasts as long as the views. */
int lm_rt_views_ledger(struct lm_rt_views *views, struct lm_error *err,
		       const struct lm_rt_ledger **ret);

/* Accepts NULL. */
void lm_rt_views_destroy(struct lm_rt_views *views);

#endif
