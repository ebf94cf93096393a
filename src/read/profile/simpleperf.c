/* simpleperf.c - what `simpleperf report-sample --protobuf` writes and Android Studio saves.
 *
 * A magic and a version are followed by records, each after its length, and by a length of 0. The
 * files and threads that samples refer to come last, so there are two passes.
 */
#include "read/formats.h"
#include "read/profile/cursor.h"
#include "read/profile/profile.h"
#include "wire/proto.h"

#define MAGIC "SIMPLEPERF"

enum record_kind {
	SAMPLE = 1,
	LOST,
	MODULE,
	THREAD,
	META,
	CONTEXT_SWITCH,
};

struct simpleperf_pass {
	struct lm_profile *profile;
	struct lm_map mappings; /* by file id */
	struct lm_map symbols;	/* names, by file id and position */
	struct lm_map pids;	/* by tid */
	LM_VEC(lm_str) events;
	lm_str package;
	int32_t app_pid;
};

bool lm_simpleperf_detect(struct lm_span bytes)
{
	return lm_span_starts(bytes, MAGIC);
}

static void read_module(struct simpleperf_pass *pass, struct lm_span message,
			const struct lm_pb_record *file)
{
	struct lm_profile *profile = pass->profile;
	uint64_t id = lm_pb_uint(file, 1), position = 0;
	profile->failed |= !lm_map_put(&pass->mappings, id, 0,
				       lm_profile_module(profile, lm_pb_bytes(file, 2)));
	struct lm_pb_field symbol;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 3, &symbol);)
		profile->failed |= !lm_map_put(&pass->symbols, id, position++,
					       lm_profile_intern(profile, symbol.bytes));
}

static void read_thread(struct simpleperf_pass *pass, const struct lm_pb_record *thread)
{
	int32_t tid = lm_pb_int32(thread, 1), pid = LM_MAX(lm_pb_int32(thread, 2), 0);
	pass->profile->failed |= !lm_map_put(&pass->pids, (uint32_t)tid, 0, (uint32_t)pid);
	lm_profile_name_thread(pass->profile, 0, tid, pid,
			       lm_profile_intern(pass->profile, lm_pb_bytes(thread, 3)));
	if (pid)
		pass->app_pid = !pass->app_pid || pass->app_pid == pid ? pid : -1;
}

static void read_meta(struct simpleperf_pass *pass, struct lm_span message,
		      const struct lm_pb_record *meta)
{
	struct lm_pb_field event;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 1, &event);)
		pass->profile->failed |= !lm_vec_append(
			&pass->events, lm_profile_intern(pass->profile, event.bytes));
	if (lm_pb_bytes(meta, 2).size)
		pass->package = lm_profile_intern(pass->profile, lm_pb_bytes(meta, 2));
}

static int32_t pid_of(const struct simpleperf_pass *pass, int32_t tid)
{
	uint32_t pid = lm_map_get(&pass->pids, (uint32_t)tid, 0);
	return pid == LM_NONE ? tid : (int32_t)pid;
}

static void read_sample(struct simpleperf_pass *pass, struct lm_span message,
			const struct lm_pb_record *sample)
{
	static const char *const errors[] = {
		NULL,	       "unknown",     "not_enough_stack",    "memory_invalid",
		"unwind_info", "invalid_map", "max_frames_exceeded", "repeated_frame",
		"invalid_elf",
	};
	struct lm_profile *profile = pass->profile;
	struct lm_pb_field entry;
	struct lm_pb_record fields;
	for (struct lm_pb pb = lm_pb_open(message); lm_pb_find(&pb, 3, &entry);) {
		lm_pb_read(entry.bytes, &fields);
		uint64_t file = lm_pb_uint(&fields, 2);
		uint32_t mapping = lm_map_get(&pass->mappings, file, 0);
		uint32_t name = lm_map_get(&pass->symbols, file, lm_pb_uint(&fields, 3));
		if (mapping == LM_NONE)
			mapping = lm_profile_module(profile, lm_span_of(""));
		lm_profile_push(profile, lm_stacks_frame(&profile->source->stacks, mapping,
							 lm_pb_int64(&fields, 1),
							 name == LM_NONE ? LM_STR_NULL : name));
	}
	int32_t tid = lm_pb_int32(sample, 2);
	uint64_t type = lm_pb_uint(sample, 5);
	struct lm_event *event = lm_profile_sample(
		profile, lm_pb_uint(sample, 1), tid, pid_of(pass, tid),
		type < pass->events.count ? pass->events.items[type] : LM_STR_NULL,
		lm_pb_uint(sample, 4));
	lm_pb_read(lm_pb_bytes(sample, 6), &fields);
	uint64_t error = lm_pb_uint(&fields, 3);
	if (error)
		event->sample.unwind_error = lm_profile_intern(
			profile, lm_span_of(errors[error < LM_COUNT(errors) ? error : 1]));
}

static void read_record(struct simpleperf_pass *pass, const struct lm_pb_field *record)
{
	struct lm_profile *profile = pass->profile;
	struct lm_pb_record fields;
	if (!lm_pb_read(record->bytes, &fields)) {
		lm_profile_count(profile, LM_STAT_BAD_PACKETS);
		return;
	}
	int32_t tid = lm_pb_int32(&fields, 3);
	switch (record->number) {
	case SAMPLE:
		read_sample(pass, record->bytes, &fields);
		break;
	case LOST:
		lm_stats_add(&profile->source->stats, LM_STAT_PERF_LOST_SAMPLES, LM_NO_INDEX,
			     LM_MAX(lm_pb_int64(&fields, 2), 0));
		break;
	case MODULE:
		read_module(pass, record->bytes, &fields);
		break;
	case THREAD:
		read_thread(pass, &fields);
		break;
	case META:
		read_meta(pass, record->bytes, &fields);
		break;
	case CONTEXT_SWITCH:
		lm_profile_enter_state(profile, lm_pb_uint(&fields, 2), tid, pid_of(pass, tid),
				       LM_NO_CPU, lm_pb_uint(&fields, 1) ? "Running" : "S");
		break;
	default:
		break;
	}
}

/* False if the records are cut short. */
static bool read_records(struct simpleperf_pass *pass, struct lm_span rest, bool wants_timed)
{
	for (uint64_t size; (size = lm_take_number(&rest, 4));) {
		struct lm_pb pb = lm_pb_open(lm_take_bytes(&rest, size));
		struct lm_pb_field record;
		if (!lm_pb_next(&pb, &record)) {
			if (rest.at && wants_timed)
				lm_profile_count(pass->profile, LM_STAT_BAD_PACKETS);
		} else if (wants_timed ==
			   (record.number == SAMPLE || record.number == CONTEXT_SWITCH)) {
			read_record(pass, &record);
		}
	}
	return rest.at;
}

static int parse(struct lm_profile *profile, struct lm_error *err)
{
	struct lm_span rest = lm_span_after(profile->bytes, strlen(MAGIC));
	unsigned version = (unsigned)lm_take_number(&rest, 2);
	if (rest.at && version != 1)
		return lm_fail(err, LM_EINPUT,
			       "%s: is a simpleperf profile of version %u; only version 1 is read",
			       profile->name, version);
	struct simpleperf_pass pass = { profile };
	read_records(&pass, rest, false);
	if (pass.package && pass.app_pid > 0) {
		struct lm_event *app =
			lm_profile_emit(profile, LM_EVENT_PROCESS, 0, pass.app_pid, pass.app_pid);
		app->name = pass.package;
		app->process.parent_pid = app->process.uid = -1;
		app->process.rank = LM_RANK_TREE;
	}
	if (!read_records(&pass, rest, true))
		lm_profile_count(profile, LM_STAT_TRUNCATED);
	lm_map_deinit(&pass.mappings);
	lm_map_deinit(&pass.symbols);
	lm_map_deinit(&pass.pids);
	lm_vec_deinit(&pass.events);
	return 0;
}

int lm_simpleperf_open(struct lm_source *source, const struct lm_input *input, struct lm_span bytes,
		       struct lm_error *err)
{
	if (!lm_simpleperf_detect(bytes))
		return lm_fail(err, LM_EINPUT, "%s: is no simpleperf profile",
			       lm_input_name(input));
	return lm_profile_open("simpleperf", parse, source, input, bytes, err);
}
