/* descriptors.c - the descriptions of tracks, and of the threads and processes that own them. */
#include "read/notes.h"
#include "read/proto/chrome_names.h"
#include "read/proto/reader.h"
#include "wire/ftrace_schema.h"
#include "wire/track_writer.h"

#define DEEPEST_TRACK 100

/* Fields of TrackDescriptor. */
enum {
	UUID = 1,
	NAME = 2,
	PROCESS = 3,
	THREAD = 4,
	PARENT = 5,
	CHROME_PROCESS = 6,
	CHROME_THREAD = 7,
	COUNTER = 8,
	KEEP_SEPARATE = 9,
	STATIC_NAME = 10,
	ATRACE_NAME = 13,
	DESCRIPTION = 14,
	MERGE = 15,
	MERGE_KEY = 16,
	MERGE_NUMBER = 17,
	STATE = 18,
};

/* A track may be used before its descriptor comes, or without one. */
uint32_t lm_proto_track(struct lm_proto_reader *reader, uint64_t uuid)
{
	struct lm_source *source = reader->source;
	uint32_t track = lm_map_get(&reader->track_ids, uuid, 0);
	if (track != LM_NONE)
		return track;
	struct lm_described_track described = {
		.uuid = uuid,
		.name = uuid ? LM_STR_NULL : lm_intern_text(source->strings, "Default Track"),
		.scope = LM_SCOPE_GLOBAL,
	};
	track = (uint32_t)source->tracks.count + 1;
	return lm_proto_kept(reader, lm_vec_push(&reader->tracks) &&
					     lm_vec_append(&source->tracks, described) &&
					     lm_map_put(&reader->track_ids, uuid, 0, track))
		       ? track
		       : 0;
}

uint32_t lm_proto_own_track(struct lm_proto_reader *reader, uint64_t kind, uint64_t id,
			    const char *type, lm_str name)
{
	struct lm_source *source = reader->source;
	uint32_t track = lm_map_get(&reader->named, kind, id);
	if (track != LM_NONE)
		return track;
	struct lm_described_track described = { .name = name,
						.type = lm_intern_text(source->strings, type),
						.scope = LM_SCOPE_GLOBAL };
	track = (uint32_t)source->tracks.count + 1;
	bool is_kept = lm_vec_push(&reader->tracks) && lm_vec_append(&source->tracks, described) &&
		       lm_map_put(&reader->named, kind, id, track);
	return lm_proto_kept(reader, is_kept) ? track : 0;
}

static void describe_counter(struct lm_strings *strings, struct lm_span message,
			     struct lm_described_track *track, struct lm_track_index *index)
{
	static const char *const built_in[] = { NULL, "thread_time", "thread_instruction_count" };
	static const char *const units[] = { NULL, "ns", "count", "bytes" };
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	uint64_t type = lm_pb_uint(&record, 1) < LM_COUNT(built_in) ? lm_pb_uint(&record, 1) : 0;
	uint64_t unit = type ? type : lm_pb_uint(&record, 3);
	track->is_counter = true;
	if (!track->name)
		track->name = lm_intern_text(strings, built_in[type]);
	track->unit = unit && unit < LM_COUNT(units) ? lm_intern_text(strings, units[unit])
						     : lm_intern(strings, lm_pb_bytes(&record, 6));
	index->multiplier = lm_pb_int64(&record, 4);
	index->is_incremental = lm_pb_uint(&record, 5);
}

static void describe_type(struct lm_source *source, struct lm_span message,
			  struct lm_described_track *track)
{
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	track->type = lm_intern(source->strings, lm_pb_bytes(&record, LM_TRACK_TYPE_NAME));
	if (lm_pb_has(&record, LM_TRACK_TYPE_CPU) &&
	    lm_pb_uint(&record, LM_TRACK_TYPE_CPU) < LM_MOST_CPUS)
		track->cpu = (uint16_t)(lm_pb_uint(&record, LM_TRACK_TYPE_CPU) + 1);
	struct lm_note notes[8];
	size_t count = 0;
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(message);
	     count < LM_COUNT(notes) && lm_pb_find(&pb, LM_ANNOTATION_IN_EVENT, &field);) {
		lm_pb_read(field.bytes, &record);
		struct lm_span text = lm_pb_bytes(&record, LM_ANNOTATION_STRING);
		notes[count++] = (struct lm_note){ lm_str_text(source->strings,
							       lm_intern(source->strings,
									 lm_pb_bytes(&record, 10))),
						   text.at ? LM_ARG_STRING : LM_ARG_INT,
						   lm_pb_int64(&record, LM_ANNOTATION_INT), text };
	}
	track->dimensions = lm_notes_intern(source, notes, count);
}

static lm_str name_of(struct lm_strings *strings, const struct lm_pb_record *record)
{
	unsigned field = lm_pb_has(record, NAME)	  ? NAME
			 : lm_pb_has(record, STATIC_NAME) ? STATIC_NAME
							  : ATRACE_NAME;
	return lm_intern(strings, lm_pb_bytes(record, field));
}

static void describe(struct lm_proto_reader *reader, const struct lm_pb_record *record,
		     const struct lm_packet *packet)
{
	struct lm_strings *strings = reader->source->strings;
	uint32_t number = lm_proto_track(reader, lm_pb_uint(record, UUID));
	uint32_t parent =
		lm_pb_uint(record, PARENT) ? lm_proto_track(reader, lm_pb_uint(record, PARENT)) : 0;
	if (reader->failed)
		return;
	struct lm_described_track *track = &reader->source->tracks.items[number - 1];
	struct lm_track_index *index = lm_proto_track_index(reader, number);
	lm_str name = name_of(strings, record);
	if (name && (!index->is_described || !track->name || track->merge == LM_MERGE_NEVER))
		track->name = name;
	if (index->is_described)
		return;

	index->is_described = true;
	track->parent = parent;
	track->writer = lm_proto_writer(reader, packet->state);
	const struct lm_sequence *sequence =
		lm_sequence_get(&reader->sequences, packet->sequence, NULL);
	track->has_start = sequence && sequence->has_start;
	track->description = lm_intern(strings, lm_pb_bytes(record, DESCRIPTION));
	uint64_t merge = lm_pb_uint(record, MERGE);
	track->merge = merge == 2   ? LM_MERGE_NEVER
		       : merge == 3 ? LM_MERGE_BY_KEY
				    : LM_MERGE_BY_NAME;
	track->merge_key =
		lm_pb_has(record, MERGE_NUMBER)
			? lm_intern_printf(strings, "%llu",
					   (unsigned long long)lm_pb_uint(record, MERGE_NUMBER))
			: lm_intern(strings, lm_pb_bytes(record, MERGE_KEY));

	bool is_thread = lm_pb_has(record, THREAD);
	struct lm_pb_record owner;
	lm_pb_read(lm_pb_bytes(record, is_thread ? THREAD : PROCESS), &owner);
	if (lm_pb_has(&owner, 1) && (!is_thread || lm_pb_has(&owner, 2))) {
		track->scope = is_thread ? LM_SCOPE_THREAD : LM_SCOPE_PROCESS;
		track->pid = lm_pb_int32(&owner, 1);
		track->tid = is_thread ? lm_pb_int32(&owner, 2) : 0;
		track->is_separate = lm_pb_uint(record, KEEP_SEPARATE);
	} else if (lm_pb_has(record, COUNTER)) {
		describe_counter(strings, lm_pb_bytes(record, COUNTER), track, index);
		describe_type(reader->source, lm_pb_child(packet->body, LM_EXTRA_FIELD), track);
	} else if (lm_pb_has(record, STATE)) {
		track->is_state = true;
		track->merge = LM_MERGE_NEVER;
	}
}

/* A thread's descriptor also says whose the sequence is, and where its time deltas start. */
static void adopt_sequence(struct lm_proto_reader *reader, const struct lm_packet *packet,
			   struct lm_span thread)
{
	struct lm_sequence *sequence = lm_sequence_get(&reader->sequences, packet->sequence, NULL);
	if (!thread.at || !sequence || !sequence->is_valid)
		return;
	struct lm_pb_record record;
	lm_pb_read(thread, &record);
	lm_sequence_set_thread(&reader->sequences, sequence, lm_pb_int32(&record, 1),
			       lm_pb_int32(&record, 2));
	sequence->has_times = true;
	sequence->time = (int64_t)(lm_pb_uint(&record, 6) * 1000);
	sequence->thread_time = (int64_t)(lm_pb_uint(&record, 7) * 1000);
	sequence->instructions = lm_pb_uint(&record, 8);
}

void lm_proto_index_descriptor(struct lm_proto_reader *reader, struct lm_packet *packet)
{
	if (packet->field == LM_PACKET_TRACK) {
		struct lm_pb_record record;
		lm_pb_read(packet->body, &record);
		if (!lm_pb_has(&record, UUID)) {
			lm_proto_count(reader, LM_STAT_TRACK_EVENT_ERRORS);
			return;
		}
		describe(reader, &record, packet);
		adopt_sequence(reader, packet, lm_pb_bytes(&record, THREAD));
	} else if (packet->field == LM_PACKET_THREAD) {
		adopt_sequence(reader, packet, packet->body);
	}
	lm_proto_enqueue(reader, packet);
}

/* A track whose parents loop, or go on too long, loses its own. */
void lm_proto_finish_tracks(struct lm_proto_reader *reader)
{
	struct lm_described_track *tracks = reader->source->tracks.items;
	for (size_t i = 0; !reader->failed && i < reader->tracks.count; i++) {
		struct lm_described_track *track = &tracks[reader->first_track + i];
		lm_proto_to_host(reader, track->writer, &track->pid, &track->tid);
		const struct lm_described_track *above = track;
		for (int depth = 0; above->parent && depth < DEEPEST_TRACK; depth++)
			above = &tracks[above->parent - 1];
		if (above->parent) {
			track->parent = 0;
			lm_proto_count(reader, LM_STAT_TRACK_EVENT_ERRORS);
		}
	}
	for (size_t i = 0; !reader->failed && i < reader->tracks.count; i++) {
		const struct lm_described_track *owner = &tracks[reader->first_track + i];
		while (owner->scope == LM_SCOPE_GLOBAL && owner->parent)
			owner = &tracks[owner->parent - 1];
		reader->tracks.items[i].is_on_thread = owner->scope == LM_SCOPE_THREAD;
	}
}

static void emit_thread(struct lm_proto_pass *pass, const struct lm_pb_record *thread,
			struct lm_span name, enum lm_name_rank rank)
{
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_THREAD);
	event->pid = lm_pb_int32(thread, 1);
	event->tid = lm_pb_int32(thread, 2);
	lm_proto_to_host(pass->reader, lm_proto_writer(pass->reader, pass->token->state),
			 &event->pid, &event->tid);
	event->name = name.size ? lm_pass_intern(pass, name) : LM_STR_NULL;
	event->thread.rank = (uint8_t)rank;
}

static void emit_process(struct lm_proto_pass *pass, const struct lm_pb_record *process,
			 struct lm_span name, enum lm_name_rank rank)
{
	struct lm_event *event = lm_pass_emit(pass, LM_EVENT_PROCESS);
	event->pid = lm_pb_int32(process, 1);
	lm_proto_to_host(pass->reader, lm_proto_writer(pass->reader, pass->token->state),
			 &event->pid, NULL);
	event->name = name.size ? lm_pass_intern(pass, name) : LM_STR_NULL;
	event->process.start_ts = LM_MAX(lm_pb_int64(process, 7), 0);
	event->process.parent_pid = event->process.uid = -1;
	event->process.rank = (uint8_t)rank;
}

/* Chrome gives a type where privacy forbids a name: in its own descriptor, or in field 4. */
static uint64_t chrome_type(const struct lm_pb_record *owner, struct lm_span chrome)
{
	struct lm_pb_record record;
	lm_pb_read(chrome, &record);
	return lm_pb_has(&record, 1) ? lm_pb_uint(&record, 1) : lm_pb_uint(owner, 4);
}

static void emit_owner(struct lm_proto_pass *pass, bool is_thread, struct lm_span message,
		       struct lm_span chrome)
{
	struct lm_pb_record owner;
	lm_pb_read(message, &owner);
	if (!lm_pb_has(&owner, 1) || (is_thread && !lm_pb_has(&owner, 2)))
		return;
	uint64_t type = chrome_type(&owner, chrome);
	if (is_thread) {
		emit_thread(pass, &owner, lm_pb_bytes(&owner, 5), LM_RANK_DESCRIPTOR);
		if (type)
			emit_thread(pass, &owner, lm_span_of(lm_chrome_thread_name(type)),
				    LM_RANK_ROLE);
		return;
	}
	emit_process(pass, &owner, lm_pb_bytes(&owner, 6), LM_RANK_DESCRIPTOR);
	/* Every renderer has the same executable, so its type says more than its name. */
	const char *role = lm_chrome_process_name(type);
	if (role)
		emit_process(pass, &owner, lm_span_of(role),
			     strstr(role, "Renderer") ? LM_RANK_DESCRIPTOR : LM_RANK_ROLE);
}

void lm_proto_emit_descriptor(struct lm_proto_pass *pass, struct lm_span message)
{
	if (pass->token->field != LM_PACKET_TRACK) {
		emit_owner(pass, pass->token->field == LM_PACKET_THREAD, message,
			   (struct lm_span){ 0 });
		return;
	}
	struct lm_pb_record record;
	lm_pb_read(message, &record);
	uint32_t track = lm_map_get(&pass->reader->track_ids, lm_pb_uint(&record, UUID), 0);
	if (track != LM_NONE)
		lm_pass_emit(pass, LM_EVENT_TRACK)->track = track;
	bool is_thread = lm_pb_has(&record, THREAD);
	emit_owner(pass, is_thread, lm_pb_bytes(&record, is_thread ? THREAD : PROCESS),
		   lm_pb_bytes(&record, is_thread ? CHROME_THREAD : CHROME_PROCESS));
}
