/* statement.h - a ledger written out, for people or for programs.
 *
 * Running out of memory shows in the buffer.
 */
#ifndef LM_REALTIME_STATEMENT_H
#define LM_REALTIME_STATEMENT_H

#include "realtime/ledger.h"

/* Names every confirmed violation, and the first few of what is unconfirmed and of the misses. */
void lm_rt_write_text(const struct lm_rt_ledger *ledger, struct lm_buf *out);

/* Leaves nothing out. docs/realtime.md lists the keys. */
void lm_rt_write_json(const struct lm_rt_ledger *ledger, struct lm_buf *out);

#endif
