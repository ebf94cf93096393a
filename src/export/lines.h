/* lines.h - lines of systrace text, for a file of their own or for the inside of a JSON trace.
 *
 * Text has no other way to name a thread than by its comm, so each is given its final name
 * throughout. Running out of memory is noted in the plan.
 */
#ifndef LM_LINES_H
#define LM_LINES_H

#include "export/kernel_record.h"
#include "wire/marker.h"

/* What was last written for a thread. A size of 0 is for a text that does not fit. */
struct lm_speaker {
	bool is_known;
	uint8_t name_size, start_size;
	lm_str name; /* its final one */
	int32_t pid;
	char name_bytes[44];
	lm_str start_task; /* these two decide the first columns of a line */
	int32_t start_pid;
	char start[64];
};

struct lm_lines {
	struct lm_plan *plan;
	bool in_nanoseconds;
	struct lm_buf text; /* whole lines; the owner empties it */
	struct lm_kernel_record record;
	LM_VEC(struct lm_speaker) speakers; /* by utid */
	struct lm_speaker stranger;
	struct lm_map counter_names; /* by track, where it is not the track's own */
	struct lm_map echoed;	     /* by tid and name: the sections that markers have begun */
};

void lm_lines_init(struct lm_lines *lines, struct lm_plan *plan, bool in_nanoseconds);
void lm_lines_deinit(struct lm_lines *lines);

void lm_lines_put_header(struct lm_lines *lines);

/* What the input had lost. These are the first lines after the header. */
void lm_lines_put_losses(struct lm_lines *lines);

void lm_lines_put_event(struct lm_lines *lines, const struct lm_event *event);

/* A marker from this thread, whose pid it takes. */
void lm_lines_put_marker(struct lm_lines *lines, int64_t ts, uint32_t utid,
			 struct lm_marker *marker);

/* The thread that speaks for a track: its own, its process's main thread, or the idle task. */
uint32_t lm_lines_speaker(const struct lm_lines *lines, uint32_t track);

/* A counter can belong only to a process here. Where those of several threads or CPUs would then
 * become one, their names tell them apart. */
struct lm_span lm_lines_counter_name(const struct lm_lines *lines, uint32_t track);

void lm_lines_put_counter(struct lm_lines *lines, uint32_t row);

bool lm_lines_has_named(const struct lm_lines *lines, uint32_t utid);

#endif
