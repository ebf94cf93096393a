/* arrow_stream.h - rows through the Arrow C stream interface, whose ABI these structs are. */
#ifndef LM_ARROW_STREAM_H
#define LM_ARROW_STREAM_H

#include "result_rows.h"

struct ArrowSchema {
	const char *format, *name, *metadata;
	int64_t flags, n_children;
	struct ArrowSchema **children, *dictionary;
	void (*release)(struct ArrowSchema *);
	void *private_data;
};

struct ArrowArray {
	int64_t length, null_count, offset, n_buffers, n_children;
	const void **buffers;
	struct ArrowArray **children, *dictionary;
	void (*release)(struct ArrowArray *);
	void *private_data;
};

struct ArrowArrayStream {
	int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
	int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
	const char *(*get_last_error)(struct ArrowArrayStream *);
	void (*release)(struct ArrowArrayStream *);
	void *private_data;
};

/* The stream holds the rows until it is released; its batches are copies. Its columns go by the
 * `names`, which are copied: one for each, and each followed by a NUL. False when out of memory. */
bool lm_arrow_stream_init(struct ArrowArrayStream *stream, struct lm_result_rows *rows,
			  struct lm_span names);

#endif
