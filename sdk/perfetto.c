/* perfetto.c - records as Perfetto's track events.
 *
 * The sequence's id and the tracks' ids come from the pid, so that the files of several processes
 * can be joined end to end. Texts and tracks are known by their 64-bit hashes.
 */
#include "base/strings.h"
#include "origin.h"
#include "site.h"
#include "system.h"
#include "writer.h"

/* Linux has no larger pid. */
#define PID_BITS 22
/* Past this many the sequence starts afresh, so that endless distinct names take bounded memory. */
#define MOST_IIDS 100000

/* Second halves of keys in `iids`, beside the kinds of interned text. */
enum {
	NAME_OF_BRIEF = 0x100,
	CATEGORY_OF_SITE,
};

/* Second halves of keys in `tracks`. */
enum {
	IS_DESCRIBED,
	IS_OPEN,
};

static void remember(struct lm_writer *writer, struct lm_map *map, uint64_t a, uint64_t b,
		     uint32_t value)
{
	if (!lm_map_put(map, a, b, value))
		writer->packets.bytes.failed = true;
}

/* Between events only: it voids the ids handed out so far. */
static void limit_iids(struct lm_writer *writer)
{
	if (writer->iids.count < MOST_IIDS)
		return;
	lm_map_deinit(&writer->iids);
	lm_packet_start_sequence(&writer->packets);
}

/* 0 for an absent text. */
static uint32_t iid_of(struct lm_writer *writer, enum lm_interned_kind kind, struct lm_span text)
{
	if (!text.at)
		return 0;
	uint64_t hash = lm_hash_bytes(text), key = lm_pair((uint32_t)text.size, kind);
	uint32_t iid = lm_map_get(&writer->iids, hash, key);
	if (iid == LM_NONE) {
		iid = (uint32_t)writer->iids.count + 1;
		remember(writer, &writer->iids, hash, key, iid);
		lm_packet_put_interned(&writer->packets, kind, iid, text);
	}
	return iid;
}

static uint32_t category_of(struct lm_writer *writer, uint32_t site)
{
	uint32_t iid = site ? lm_map_get(&writer->iids, site, CATEGORY_OF_SITE) : 0;
	if (iid == LM_NONE) {
		iid = iid_of(writer, LM_INTERNED_CATEGORY, lm_site_category(site));
		remember(writer, &writer->iids, site, CATEGORY_OF_SITE, iid);
	}
	return iid;
}

/* A process's own track is that of thread 0. */
static uint64_t uuid_of(int32_t pid, int32_t tid)
{
	return (uint64_t)(uint32_t)pid << PID_BITS | (uint32_t)tid;
}

static void describe_once(struct lm_writer *writer, int64_t ts,
			  const struct lm_track_descriptor *track)
{
	if (lm_map_get(&writer->tracks, track->uuid, IS_DESCRIBED) != LM_NONE)
		return;
	remember(writer, &writer->tracks, track->uuid, IS_DESCRIBED, 0);
	lm_track_put_descriptor(&writer->packets, ts, track);
}

static uint64_t process_track(struct lm_writer *writer, int64_t ts, int32_t pid,
			      struct lm_span name)
{
	struct lm_track_descriptor track = { LM_TRACK_OF_PROCESS, uuid_of(pid, 0), .pid = pid,
					     .owner_name = name };
	describe_once(writer, ts, &track);
	return track.uuid;
}

static void put_header(struct lm_writer *writer, int64_t ts)
{
	writer->packets.sequence = (uint32_t)writer->pid + 1; /* 1 is the tracing service's */
	lm_packet_start_sequence(&writer->packets);
	iid_of(writer, LM_INTERNED_NAME, lm_origin());
	char command[512];
	lm_read_start("/proc/self/cmdline", command, sizeof(command));
	const char *slash = strrchr(command, '/'), *name = slash ? slash + 1 : command;
	process_track(writer, ts, writer->pid, lm_span_of(*name ? name : NULL));
}

static void put_author(struct lm_writer *writer, struct lm_author *author, int64_t ts)
{
	struct lm_track_descriptor track = { LM_TRACK_OF_THREAD, uuid_of(writer->pid, author->tid),
					     .pid = writer->pid, .tid = author->tid,
					     .owner_name = lm_span_of(author->name) };
	lm_track_put_descriptor(&writer->packets, ts, &track);
	author->stamp = lm_track_stamp_of(&writer->packets, track.uuid);
}

static void put_value(struct lm_buf *out, const struct lm_record_arg *arg)
{
	static const enum lm_annotation_value fields[] = {
		[LAGMAP_INT_] = LM_ANNOTATION_INT,
		[LAGMAP_UINT_] = LM_ANNOTATION_UINT,
		[LAGMAP_BOOL_] = LM_ANNOTATION_BOOL,
	};
	if (arg->type == LAGMAP_STRING_)
		lm_pb_put_bytes(out, LM_ANNOTATION_STRING, arg->text);
	else if (arg->type == LAGMAP_DOUBLE_)
		lm_pb_put_fixed64(out, LM_ANNOTATION_DOUBLE, arg->bits);
	else
		lm_pb_put_uint(out, fields[arg->type], arg->bits);
}

static void put_event(struct lm_writer *writer, const struct lm_track_event *event,
		      const struct lm_record_arg *args, size_t count)
{
	uint32_t keys[LM_MOST_ARGS];
	for (size_t i = 0; i < count; i++)
		keys[i] = iid_of(writer, LM_INTERNED_ANNOTATION_NAME, args[i].key);
	struct lm_buf *out = lm_track_begin_event(&writer->packets, event);
	for (size_t i = 0; i < count; i++) {
		size_t annotation = lm_track_begin_interned_annotation(out, keys[i]);
		put_value(out, &args[i]);
		lm_pb_end(out, annotation);
	}
	lm_packet_end(&writer->packets);
}

static void put_repaired_end(struct lm_writer *writer, const struct lm_author *author, int64_t ts)
{
	struct lm_track_event event = { ts, LM_TRACK_END, uuid_of(writer->pid, author->tid) };
	struct lm_record_arg flag = { LAGMAP_BOOL_, lm_span_of("repaired"), .bits = true };
	put_event(writer, &event, &flag, 1);
}

static __attribute__((noinline)) uint32_t learn_name(struct lm_writer *writer, uint64_t header)
{
	char room[LM_METHOD_NAME_SIZE];
	uint32_t iid = iid_of(writer, LM_INTERNED_NAME, lm_brief_name(header, room));
	remember(writer, &writer->iids, header, NAME_OF_BRIEF, iid);
	return iid;
}

LM_ALWAYS_INLINE struct lm_plain_event plain_of(struct lm_writer *writer, struct lm_brief brief)
{
	enum lm_record_kind kind = lm_header_kind(brief.header);
	struct lm_plain_event event = { brief.ts,
					lm_record_ends(kind) ? LM_TRACK_END : LM_TRACK_BEGIN };
	if (kind != LM_RECORD_END)
		event.name_iid = lm_map_get(&writer->iids, brief.header, NAME_OF_BRIEF);
	if (LM_UNLIKELY(event.name_iid == LM_NONE))
		event.name_iid = learn_name(writer, brief.header);
	if (kind == LM_RECORD_SITE_BEGIN)
		event.category_iid = category_of(writer, (uint32_t)lm_header_value(brief.header));
	return event;
}

static void put_briefs(struct lm_writer *writer, const struct lm_author *author,
		       const struct lm_brief *briefs, size_t count)
{
	limit_iids(writer);
	struct lm_plain_event events[LM_MOST_BRIEFS];
	size_t waiting = 0;
	for (const struct lm_brief *brief = briefs; brief < briefs + count; brief++) {
		if (LM_LIKELY(lm_header_kind(brief->header) != LM_RECORD_REPAIRED_END)) {
			events[waiting++] = plain_of(writer, *brief);
			continue;
		}
		lm_track_put_plain(&writer->packets, &author->stamp, events, waiting);
		waiting = 0;
		put_repaired_end(writer, author, brief->ts);
	}
	lm_track_put_plain(&writer->packets, &author->stamp, events, waiting);
}

/* Readers show the tracks that share a name and a parent as one. */
static struct lm_track_descriptor track_of(struct lm_writer *writer, int64_t ts,
					   const struct lm_marker *marker)
{
	bool is_counter = marker->phase == 'C';
	struct lm_track_descriptor track = {
		is_counter ? LM_TRACK_OF_COUNTER : LM_TRACK_OF_SLICES,
		.parent_uuid = process_track(writer, ts, marker->pid, lm_span_of(NULL)),
		.name = marker->track.at ? marker->track : marker->name,
	};
	uint64_t identity[] = { track.parent_uuid, lm_hash_bytes(track.name),
				strchr("SF", marker->phase)   ? 'S'
				: strchr("GH", marker->phase) ? 'G'
							      : (uint64_t)marker->phase,
				is_counter ? 0 : (uint64_t)marker->number };
	track.uuid = lm_hash_bytes((struct lm_span){ (const char *)identity, sizeof(identity) });
	return track;
}

/* Puts the event on the track that the marker names. False for an async end whose begin is not in
 * the file, and for a second begin, which readers of markers ignore too. */
static bool place(struct lm_writer *writer, const struct lm_marker *marker,
		  struct lm_track_event *event)
{
	struct lm_track_descriptor track = track_of(writer, event->ts, marker);
	event->track_uuid = track.uuid;
	if (strchr("FH", marker->phase)) {
		event->type = LM_TRACK_END;
		return lm_map_take(&writer->tracks, track.uuid, IS_OPEN) != LM_NONE;
	}
	if (strchr("SG", marker->phase)) {
		event->type = LM_TRACK_BEGIN;
		if (lm_map_get(&writer->tracks, track.uuid, IS_OPEN) != LM_NONE)
			return false;
		remember(writer, &writer->tracks, track.uuid, IS_OPEN, 0);
		lm_track_put_descriptor(&writer->packets, event->ts, &track);
		return true;
	}
	event->type = marker->phase == 'C' ? LM_TRACK_COUNTER : LM_TRACK_INSTANT;
	event->value = marker->value;
	describe_once(writer, event->ts, &track);
	return true;
}

static void put_full(struct lm_writer *writer, const struct lm_author *author, int64_t ts,
		     const struct lm_record *record)
{
	limit_iids(writer);
	bool is_begin = record->kind == LM_RECORD_BEGIN;
	struct lm_track_event event = { ts, is_begin ? LM_TRACK_BEGIN : LM_TRACK_INSTANT,
					uuid_of(writer->pid, author->tid) };
	struct lm_marker marker;
	bool is_marker = !is_begin && record->kind != LM_RECORD_INSTANT &&
			 lm_writer_marker(writer, record, &marker);
	bool is_on_thread = !is_marker || marker.phase == 'I';
	if (!is_on_thread && !place(writer, &marker, &event))
		return;
	if (event.type == LM_TRACK_BEGIN || event.type == LM_TRACK_INSTANT)
		event.name_iid =
			iid_of(writer, LM_INTERNED_NAME, is_marker ? marker.name : record->name);
	event.category_iid = category_of(writer, record->site);
	struct lm_plain_event plain = { ts, event.type, (uint32_t)event.name_iid,
					(uint32_t)event.category_iid };
	if (is_on_thread && !record->arg_count)
		lm_track_put_plain(&writer->packets, &author->stamp, &plain, 1);
	else
		put_event(writer, &event, record->args, record->arg_count);
}

static void put_losses(struct lm_writer *writer, const struct lm_packet_losses *losses)
{
	lm_packet_put_losses(&writer->packets, losses);
}

const struct lm_format lm_perfetto_format = {
	.put_header = put_header,
	.put_author = put_author,
	.put_briefs = put_briefs,
	.put_full = put_full,
	.put_losses = put_losses,
};
