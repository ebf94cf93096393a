/* input.h - the bytes of a trace, addressable from first to last.
 *
 * A file is mapped. A pipe or the inside of a container is first staged, to memory while it is
 * small and to an unlinked temporary file after that. Either way the bytes stay at one address
 * until the input is destroyed, so readers may keep pointers into them. Any thread may read.
 */
#ifndef LM_INPUT_H
#define LM_INPUT_H

#include "base/error.h"
#include "wire/span.h"

struct lm_input;

/* Sees the first megabytes of a long stream, and may refuse it before the rest is stored. */
typedef int lm_screen_fn(const char *name, struct lm_span head, struct lm_error *err);

/* "-" is standard input. A pipe longer than `max_size` is refused. `screen` may be NULL. */
int lm_input_open(const char *path, uint64_t max_size, lm_screen_fn *screen, struct lm_error *err,
		  struct lm_input **ret);

/* Copies the bytes; `name` is for messages. */
int lm_input_from_memory(const char *name, struct lm_span bytes, struct lm_error *err,
			 struct lm_input **ret);

/* A part of `whole`, which must outlive it, under a name of its own. */
int lm_input_from_part(const char *name, const struct lm_input *whole, struct lm_span bytes,
		       struct lm_error *err, struct lm_input **ret);

/* Accepts NULL. */
void lm_input_destroy(struct lm_input *input);

const char *lm_input_name(const struct lm_input *input);
struct lm_span lm_input_bytes(const struct lm_input *input);

/* Mapped pages count as memory. This gives back those of `bytes`, a part of the input; they
 * stay readable and are mapped again when touched. */
void lm_input_release(const struct lm_input *input, struct lm_span bytes);

/* A file that shrinks under the map reads as zeros from then on. This turns that into an error. */
int lm_input_check(const struct lm_input *input, struct lm_error *err);

/* An input being written. */
struct lm_staging;

int lm_staging_create(const char *name, uint64_t max_size, struct lm_error *err,
		      struct lm_staging **ret);

/* Accepts NULL. */
void lm_staging_destroy(struct lm_staging *staging);

void lm_staging_screen(struct lm_staging *staging, lm_screen_fn *screen);

/* Fails, naming --max-size, when the total passes it. */
int lm_staging_write(struct lm_staging *staging, struct lm_span bytes, struct lm_error *err);

/* Destroys `staging` whether or not it succeeds. */
int lm_staging_finish(struct lm_staging *staging, struct lm_error *err, struct lm_input **ret);

/* Finishes `staging` if `rc`, the result of writing it, is 0. Else destroys it and returns rc. */
int lm_staging_end(struct lm_staging *staging, int rc, struct lm_error *err, struct lm_input **ret);

#endif
