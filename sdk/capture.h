/* capture.h - the rings of one capture, and the files made from them.
 *
 * One thread at a time may use a capture; the threads that record never touch it.
 */
#ifndef LM_SDK_CAPTURE_H
#define LM_SDK_CAPTURE_H

#include "base/vec.h"
#include "watch.h"

struct lm_capture {
	uint32_t epoch;
	bool is_flight;
	/* An exec would bring a program that wants the file's name. So with nothing recorded, the
	 * file is left empty. */
	bool yields_name;
	uint64_t exited_bytes; /* the most that the rings of exited threads may keep */
	/* The capture's own file: streamed to, or in flight mode written at the end. Without one,
	 * `file` is -1. */
	struct lm_writer writer;
	LM_VEC(struct lm_cursor) cursors; /* the oldest first */
	struct lm_packet_losses retired;  /* what was lost of rings that are gone, or had none */
	uint64_t stated_drops;
	int64_t merged_until, busy_at;
	struct lm_watch watch;
	struct lm_timescale scale;
};

/* Has no file yet. NULL when out of memory. */
struct lm_capture *lm_capture_create(uint32_t epoch, bool is_flight, uint64_t exited_bytes);

/* Closes the file, and writes nothing. Accepts NULL. */
void lm_capture_destroy(struct lm_capture *capture);

/* The regular work: streams what is new, and lets go of exited threads. Returns the nanoseconds
 * that may pass before the next call. */
int64_t lm_capture_tend(struct lm_capture *capture);

/* Writes what a flight capture holds from a time on. Returns 0 or an errno value. */
int lm_capture_dump(struct lm_capture *capture, const struct lm_format *format, int file,
		    int64_t since);

enum lm_finish {
	LM_FINISH_STOPPED,
	LM_FINISH_EXITED,  /* open slices end with the process */
	LM_FINISH_FOR_NOW, /* the process may still go on */
};

/* Completes the capture's own file, whose `writer.error` then tells how that went. Neither this nor
 * lm_capture_tend calls malloc, or takes any other lock of libc's. */
void lm_capture_finish(struct lm_capture *capture, enum lm_finish how);

#endif
