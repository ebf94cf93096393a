/* writer.h - turning records into the bytes of a trace, in either format.
 *
 * A format appends to `packets.bytes`, and the writer's owner sends those to the file. A thread's
 * records come in time order, and every end has had its begin.
 */
#ifndef LM_SDK_WRITER_H
#define LM_SDK_WRITER_H

#include "base/map.h"
#include "record.h"
#include "ring.h"
#include "wire/marker.h"
#include "wire/track_writer.h"

/* A thread, as one file knows it. */
struct lm_author {
	int32_t tid;
	char name[LM_NAME_SIZE];
	struct lm_track_stamp stamp;
};

/* Brief records come in runs, so that the writer keeps up with a thread that makes nothing else. */
#define LM_MOST_BRIEFS 128

struct lm_brief {
	int64_t ts;
	uint64_t header;
};

struct lm_writer;

struct lm_format {
	/* Lines of text must be in order across threads; packets need not. */
	bool needs_order;
	void (*put_header)(struct lm_writer *writer, int64_t ts);
	/* Before the thread's first record, and when its name changes. May be NULL. */
	void (*put_author)(struct lm_writer *writer, struct lm_author *author, int64_t ts);
	/* At most LM_MOST_BRIEFS. */
	void (*put_briefs)(struct lm_writer *writer, const struct lm_author *author,
			   const struct lm_brief *briefs, size_t count);
	void (*put_full)(struct lm_writer *writer, const struct lm_author *author, int64_t ts,
			 const struct lm_record *record);
	/* Only if there are any, and last. */
	void (*put_losses)(struct lm_writer *writer, const struct lm_packet_losses *losses);
};

extern const struct lm_format lm_perfetto_format, lm_systrace_format;

struct lm_writer {
	const struct lm_format *format;
	int file;
	uint64_t identity;
	int32_t pid;
	bool has_header, is_finished;
	int error;	     /* the first failure, as an errno value; nothing is written after it */
	uint64_t unwritable; /* events that the format cannot hold */
	int64_t start;	     /* the file's offset at first */
	struct lm_packet_losses final_losses; /* what a finish wrote, and in how many bytes */
	size_t final_size;
	struct lm_packet_writer packets;
	struct lm_map iids, tracks;
};

/* Borrows `file`. */
void lm_writer_init(struct lm_writer *writer, const struct lm_format *format, int file);
void lm_writer_deinit(struct lm_writer *writer);

/* False if there is none, or if the program has closed it. */
bool lm_writer_has_file(const struct lm_writer *writer);

/* Does nothing after the first time. */
void lm_writer_begin(struct lm_writer *writer, int64_t ts);

void lm_writer_flush(struct lm_writer *writer);

/* Flushes, and ends a regular file for now with the losses so far and the mark of an unfinished
 * trace. The next flush writes over both, so a process that dies leaves no file that looks whole.
 */
void lm_writer_pause(struct lm_writer *writer, struct lm_packet_losses losses);

void lm_writer_finish(struct lm_writer *writer, struct lm_packet_losses losses);

/* Turns a finish, if there was one, into a pause. */
void lm_writer_reopen(struct lm_writer *writer);

/* Goes back to where it began, if the file allows, to write a whole trace again. */
void lm_writer_rewind(struct lm_writer *writer);

/* For formats: a full record as a marker of this process. False for a log line. */
bool lm_writer_marker(const struct lm_writer *writer, const struct lm_record *record,
		      struct lm_marker *ret);

#endif
