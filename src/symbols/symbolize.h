/* symbolize.h - a copy of a trace in which function addresses have become names.
 *
 * The trace is rewritten where it lies, a packet or a line at a time, so its size does not matter
 * and all that is no function's name is kept, known to lagmap or not. A Perfetto trace also gains
 * each function's file and line, for which text has no place.
 */
#ifndef LM_SYMBOLIZE_H
#define LM_SYMBOLIZE_H

#include <stdio.h>

#include "base/error.h"
#include "wire/buf.h"

/* Zero means the default, in every field but `stream`. */
struct lm_symbolize_job {
	FILE *stream; /* the caller checks it for write errors, as lm_output_commit does */
	/* Programs, libraries and debug files, or folders of them, to try before the recorded path.
	 */
	const char *const *places;
	size_t place_count;
	void (*progress)(void *context, double share);
	void *progress_context;

	/* Results. */
	size_t functions, named; /* distinct addresses, and how many of them have a name now */
	struct lm_buf warnings;	 /* a line for each module at fault; the caller frees it */
};

/* `trace` is an uncompressed Perfetto trace or systrace text. A module that is missing, stripped
 * or of another build is a warning, and its functions stay module+0xoffset. */
int lm_symbolize(struct lm_span trace, struct lm_symbolize_job *job, struct lm_error *err);

#endif
