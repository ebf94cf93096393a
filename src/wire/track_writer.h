/* track_writer.h - writing Perfetto's track events and the tracks that they lie on. */
#ifndef LM_TRACK_WRITER_H
#define LM_TRACK_WRITER_H

#include "wire/packet_writer.h"

enum lm_track_kind {
	LM_TRACK_OF_SLICES,
	LM_TRACK_OF_COUNTER,
	LM_TRACK_OF_PROCESS, /* the process's own, and the parent of its other tracks */
	LM_TRACK_OF_THREAD,  /* likewise, and shared with the thread's markers */
};

/* Fields of the message that lagmap adds to a counter's descriptor as LM_EXTRA_FIELD. Each of the
 * track's dimensions is an annotation there, as in an event. */
enum {
	LM_TRACK_TYPE_NAME = 1,
	LM_TRACK_TYPE_CPU = 2,
};

struct lm_track_descriptor {
	enum lm_track_kind kind;
	uint64_t uuid;
	uint64_t parent_uuid; /* 0 for none */
	int32_t pid, tid;
	struct lm_span name, unit; /* either may be absent */
	struct lm_span owner_name; /* the process's or the thread's; may be absent */
};

/* The first leaves the packet open. */
void lm_track_begin_descriptor(struct lm_packet_writer *writer, int64_t ts,
			       const struct lm_track_descriptor *track);
void lm_track_put_descriptor(struct lm_packet_writer *writer, int64_t ts,
			     const struct lm_track_descriptor *track);

enum lm_track_event_type {
	LM_TRACK_COMPLETE, /* has no type of its own, and is written as in Chrome's JSON */
	LM_TRACK_BEGIN = 1,
	LM_TRACK_END = 2,
	LM_TRACK_INSTANT = 3,
	LM_TRACK_COUNTER = 4,
};

struct lm_track_event {
	int64_t ts;
	enum lm_track_event_type type;
	uint64_t track_uuid;
	uint64_t name_iid, category_iid; /* 0 for none */
	int64_t microseconds;		 /* the length of a complete slice */
	double value;			 /* of a counter */
};

/* Returns the buffer to which the functions below may add, until lm_packet_end. */
struct lm_buf *lm_track_begin_event(struct lm_packet_writer *writer,
				    const struct lm_track_event *event);

/* The bytes that the packets of one track share, for writing millions of them. */
struct lm_track_stamp {
	char bytes[24];
	uint8_t size, event_start;
};

struct lm_track_stamp lm_track_stamp_of(const struct lm_packet_writer *writer, uint64_t track_uuid);

/* A begin, an end or an instant with nothing added. An id of 0 is none. */
struct lm_plain_event {
	int64_t ts;
	enum lm_track_event_type type;
	uint32_t name_iid, category_iid;
};

/* A whole packet for each. */
void lm_track_put_plain(struct lm_packet_writer *writer, const struct lm_track_stamp *stamp,
			const struct lm_plain_event *events, size_t count);

/* A flow leads from the slice that first names its id to the next one that does. */
void lm_track_put_flow(struct lm_buf *out, uint64_t id, bool ends_here);

/* A counter's value at the time of the event. If that is the thread's counter "thread_time",
 * readers also take it as the CPU time at this end of the slice. */
void lm_track_put_extra_value(struct lm_buf *out, uint64_t track_uuid, int64_t value);

/* Where an annotation stands. The numbers are the fields that hold it. */
enum lm_annotation_place {
	LM_ANNOTATION_IN_EVENT = 4,
	LM_ANNOTATION_IN_DICT = 11,
	LM_ANNOTATION_IN_ARRAY = 12,
};

/* The fields of an annotation, of which it has one unless it holds further annotations. */
enum lm_annotation_value {
	LM_ANNOTATION_BOOL = 2,
	LM_ANNOTATION_UINT = 3,
	LM_ANNOTATION_INT = 4,
	LM_ANNOTATION_DOUBLE = 5,
	LM_ANNOTATION_STRING = 6,
	LM_ANNOTATION_POINTER = 7,
	LM_ANNOTATION_JSON = 9,
};

/* Returns what lm_pb_end needs to close it. In an array the name is not used. */
size_t lm_track_begin_annotation(struct lm_buf *out, enum lm_annotation_place place,
				 struct lm_span name);

/* The same for an annotation of the event, with an interned name. */
size_t lm_track_begin_interned_annotation(struct lm_buf *out, uint64_t name_iid);

#endif
