/* transcript.h - a trace.dat file, decoded into a form that is safe to read.
 *
 * libtracecmd and libtraceevent trust their input: a damaged file makes them crash, loop, leak or
 * print, and they keep global state. So they run in a child process, which writes out every event
 * with its fields decoded. The transcript is protobuf with the numbers below. It lives only as
 * long as the source, and events refer to their arguments by an offset into it.
 */
#ifndef LM_TRACEDAT_TRANSCRIPT_H
#define LM_TRACEDAT_TRANSCRIPT_H

#include "read/input.h"

/* A layout comes before the first event that has it, and a task before its first event. */
enum lm_dat_entry {
	LM_DAT_EVENT = 1,
	LM_DAT_LAYOUT,
	LM_DAT_TASK,
	LM_DAT_LOSS,
	LM_DAT_UNAME, /* a text: "Linux host release machine" */
	LM_DAT_END,   /* a number; only a whole transcript has it */
};

/* An event's fields come in this order. Field i of its layout is LM_DAT_EVENT_VALUES + i, as a
 * number, a text or a number followed by its text. */
enum {
	LM_DAT_EVENT_LAYOUT = 1, /* layouts are numbered in the order they come, from 0 */
	LM_DAT_EVENT_TS,
	LM_DAT_EVENT_CPU,
	LM_DAT_EVENT_TID,
	LM_DAT_EVENT_FLAGS,
	LM_DAT_EVENT_VALUES,
};

/* The event's name, then the name of each field under the number of its type. */
enum {
	LM_DAT_LAYOUT_NAME = 1,
	LM_DAT_LAYOUT_SIGNED,
	LM_DAT_LAYOUT_UNSIGNED,
	LM_DAT_LAYOUT_TEXT,
	LM_DAT_LAYOUT_SYMBOL, /* an address, with its function's name where the file has it */
	LM_DAT_LAYOUT_STATE,  /* sched_switch's prev_state, with the letters the kernel prints */
};

enum {
	LM_DAT_TASK_TID = 1,
	LM_DAT_TASK_NAME,
};

/* The members of struct lm_stat_count. */
enum {
	LM_DAT_LOSS_STAT = 1,
	LM_DAT_LOSS_INDEX,
	LM_DAT_LOSS_VALUE,
	LM_DAT_LOSS_FROM,
	LM_DAT_LOSS_TO,
};

/* Decodes `file` in a child process. Fails if the file is damaged or the result passes `max_size`.
 * With `survives_cut`, what is left of a file that is cut short is decoded. */
int lm_dat_transcribe(const struct lm_input *file, bool survives_cut, uint64_t max_size,
		      struct lm_error *err, struct lm_input **ret);

#endif
