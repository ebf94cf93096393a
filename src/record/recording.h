/* recording.h - all that goes into one output file, and writing it there. */
#ifndef LM_RECORD_RECORDING_H
#define LM_RECORD_RECORDING_H

#include "record/kernel/replay.h"
#include "record/program_file.h"
#include "record/stacks/sampler.h"

/* What a recording can use of the layers that a board's build leaves out. Any may be NULL. Those
 * that write to `out` need not check it. */
struct lm_record_tools {
	/* Copies a program's file with names in place of its functions' addresses. */
	int (*name_functions)(struct lm_span part, FILE *out, struct lm_error *err);
	int (*text_to_perfetto)(const char *path, FILE *out, struct lm_error *err);
	int (*make_page)(const void *context, const char *trace, const char *page,
			 struct lm_error *err);
	const struct lm_stack_tools *stacks;
	void (*keep)(const void *context, const char *traces); /* the finished files, one a line */
};

struct lm_recording {
	const struct lm_tracing *kernel; /* NULL without tracefs */
	const struct lm_program_file *parts;
	size_t part_count;
	const struct lm_record_tools *tools;
	struct lm_scratch *scratch;
	struct lm_sample_set *samples; /* none for text */

	uint64_t kernel_events, markers; /* counted as they are written */
};

/* Programs' events and samples are on CLOCK_BOOTTIME, so if there are any, the kernel's move onto
 * it. Each function stops early once `out` has an error, which is the caller's to report. */
int lm_recording_write_text(struct lm_recording *recording, FILE *out, struct lm_error *err);
int lm_recording_write_perfetto(struct lm_recording *recording, FILE *out, struct lm_error *err);

/* For those two: the kernel's events alone, as text. */
int lm_recording_write_kernel_text(struct lm_recording *recording, FILE *out, struct lm_error *err);

/* For those two: writes the buffer out and empties it. False once writing or memory has failed. */
bool lm_recording_flush(struct lm_buf *bytes, FILE *out);

#define LM_RECORDING_CHUNK ((size_t)64 << 10)

#endif
