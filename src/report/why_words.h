/* why_words.h - the answers and causes of why_json.h, in sentences.
 *
 * They may come from a stored report, so any key may be absent or of another type.
 */
#ifndef LM_WHY_WORDS_H
#define LM_WHY_WORDS_H

#include "render/document.h"

/* "280 ms", "9.1 ms", "2.01 s" */
void lm_put_duration(struct lm_buf *out, double ms);

/* "job on app (tid 207) took 280 ms at 1.42 s; it usually takes 9.1 ms" */
void lm_put_episode(struct lm_buf *out, const json_t *answer);

/* "mixer held CPU 0, in resample (mix.c:88)". `answer` may be NULL; a thread of another process
 * than its own is named with that. */
void lm_put_cause(struct lm_buf *out, const json_t *cause, const json_t *answer);

/* The same for what a row of the process waited for: "waited as mixer held CPU 0", "slept until a
 * timer expired". */
void lm_put_wait(struct lm_buf *out, const json_t *cause, const json_t *process);

/* Each of these appends nothing where it does not apply. */

/* "app waited for logger, which was ready but had no CPU" */
void lm_put_way(struct lm_buf *out, const json_t *cause, const json_t *answer);

/* "priority inversion: app is real-time 50, mixer real-time 20, logger normal" */
void lm_put_inversion(struct lm_buf *out, const json_t *cause);

/* "handle_request › lookup_key (plain.c:16) › pthread_mutex_lock" */
void lm_put_function(struct lm_buf *out, const json_t *function);

/* A function with this much of a cause's time is named as if it had all of it. */
#define LM_ONE_FUNCTION_PCT 90

/* The last few of a list of names: "parse › tokenize". */
void lm_put_stack(struct lm_buf *out, const json_t *stack, const json_t *places);

#endif
