/* found.h - the traces inside a file, once its containers are undone. */
#ifndef LM_FOUND_H
#define LM_FOUND_H

#include "read/detect.h"
#include "read/source.h"

struct lm_found_trace {
	const struct lm_input *input;
	struct lm_span bytes;
	enum lm_content content;
	lm_str member; /* its path in the outermost archive */
	/* Of a protobuf file, by its first snapshot; 0 where that does not say. */
	uint64_t clock, boot_date;
	bool is_open;
};

struct lm_found {
	LM_VEC(struct lm_found_trace) traces;
	bool is_in_archive;
};

/* The source takes the input, and keeps what is unpacked from it. `wanted` is a path inside it, or
 * NULL. The caller frees the traces whatever the result. */
int lm_find_traces(struct lm_source *source, const struct lm_read_options *given,
		   struct lm_input *input, const char *wanted, struct lm_error *err,
		   struct lm_found *ret);

/* Adds the readers of this trace alone. */
int lm_found_open(struct lm_source *source, const struct lm_found_trace *trace,
		  struct lm_error *err);

/* Adds one reader for `first` and all other protobuf files of its time line, and marks them open.
 */
int lm_found_open_protos(struct lm_source *source, struct lm_found *found,
			 struct lm_found_trace *first, struct lm_error *err);

/* Sets a protobuf file's `clock` and `boot_date`. */
void lm_found_date_proto(struct lm_found_trace *trace);

#endif
