/* dat_file.h - where things are in a trace.dat, by trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 *
 * The two versions hold the same parts: 6 one after another, and 7 in sections that may be
 * compressed and are found through options. Nothing here looks inside an event.
 */
#ifndef LM_DAT_FILE_H
#define LM_DAT_FILE_H

#include "read/source.h"
#include "ring/ring_page.h"

#define LM_DAT_MAGIC "\x17\x08\x44tracing"

/* The pages of one CPU of one buffer. */
struct lm_dat_stream {
	uint32_t cpu, page_size;
	size_t offset, size; /* in `data`; the last page may be cut short */
	bool is_guess;	     /* the table of CPUs was cut off, so `cpu` and the end may be wrong */
};

/* Spans are of the input or of `unpacked`. */
struct lm_dat_file {
	struct lm_ring_layout layout;
	LM_VEC(struct lm_span) formats;
	struct lm_span kallsyms, printk_formats, cmdlines;

	const struct lm_input *data; /* the file, or what its pages were unpacked to */
	LM_VEC(struct lm_dat_stream) streams;
	struct lm_span latency_text; /* in `data`; a latency tracer saves text in place of pages */

	/* From the pages' times to nanoseconds; see lm_dat_time(). */
	LM_VEC(struct lm_span) corrections; /* by CPU: the times, offsets and ratios of a guest */
	LM_VEC(struct lm_span) fractions;   /* by CPU: how far each ratio is shifted */
	bool interpolates;
	uint32_t multiplier, shift;
	uint64_t offset;

	LM_VEC(struct lm_buf) unpacked;
};

/* Also tells the source of the system and of losses. Call deinit whatever the result. */
int lm_dat_file_init(struct lm_dat_file *file, struct lm_source *source,
		     const struct lm_input *input, struct lm_span bytes, struct lm_error *err);
void lm_dat_file_deinit(struct lm_dat_file *file);

/* The time that `trace-cmd report` shows for a time in a page. */
uint64_t lm_dat_time(const struct lm_dat_file *file, uint32_t cpu, uint64_t ts);

#endif
