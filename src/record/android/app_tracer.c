#include "record/android/app_tracer.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "wire/perfetto.h"
#include "wire/proto.h"
#include "wire/proto_writer.h"

#define RECEIVER "androidx.tracing.profiler.ConnectedProfilerTracingReceiver"
#define START "androidx.tracing.profiler.action.START"
#define FLUSH "androidx.tracing.profiler.action.FLUSH_TRACES_GET_PATH"
#define STOP "androidx.tracing.profiler.action.STOP"
#define STARTED 1

/* Fields of ClockSnapshot and of its Clock, and the ids of two clocks. */
enum {
	SNAPSHOT_CLOCK = 1,
	CLOCK_ID = 1,
	CLOCK_TIME = 2,
	MONOTONIC_CLOCK = 3,
	BOOT_CLOCK = 6,
};

struct period {
	uint64_t clock, begin, end;
};

int lm_app_tracer_start(struct lm_app_tracer *tracer, struct lm_error *err)
{
	struct lm_adb *adb = tracer->adb;
	bool has_answered = tracer->receiver;
	if (!has_answered &&
	    !(tracer->receiver = lm_arena_printf(&adb->arena, "%s/" RECEIVER, tracer->package)))
		return lm_fail_memory(err);
	int rc = lm_adb_shell(adb, LM_WORDS("am", "broadcast", "-a", START, tracer->receiver), err);
	if (rc || lm_adb_broadcast_result(adb) == STARTED)
		return rc;
	if (has_answered)
		return lm_fail(err, LM_EUSAGE, "runner.compose_names: %s no longer answers: %s",
			       tracer->package, adb->reply);
	tracer->receiver = NULL;
	return 0;
}

/* A recording opens with a snapshot of the clocks. Without one, any time will do. */
static struct period period_of(struct lm_span trace, uint64_t id, int64_t duration_ms)
{
	struct lm_span snapshot = { 0 };
	struct lm_pb_field field;
	for (struct lm_pb pb = lm_pb_open(trace); !snapshot.at && lm_pb_next(&pb, &field);)
		snapshot = lm_pb_child(field.bytes, LM_PACKET_CLOCK_SNAPSHOT);
	for (struct lm_pb pb = lm_pb_open(snapshot); lm_pb_find(&pb, SNAPSHOT_CLOCK, &field);) {
		struct lm_pb_record clock;
		if (!lm_pb_read(field.bytes, &clock) || lm_pb_uint(&clock, CLOCK_ID) != id)
			continue;
		uint64_t begin = lm_pb_uint(&clock, CLOCK_TIME);
		return (struct period){ id, begin, begin + (uint64_t)duration_ms * LM_MILLISECOND };
	}
	return (struct period){ BOOT_CLOCK, 0, UINT64_MAX };
}

/* An app that runs on has earlier repeats in its file, and one that was stopped leaves half a
 * packet. Returns how many events lie in the period; `out` may be NULL. */
static size_t copy_packets(struct lm_span file, struct period period, struct lm_buf *out)
{
	size_t events = 0;
	struct lm_pb_field field;
	struct lm_pb_record packet;
	for (struct lm_pb pb = lm_pb_open(file);
	     lm_pb_next(&pb, &field) && lm_pb_read(field.bytes, &packet);) {
		uint64_t time = lm_pb_uint(&packet, LM_PACKET_TIMESTAMP);
		bool is_event = lm_pb_has(&packet, LM_PACKET_TRACK_EVENT);
		if (is_event && (time < period.begin || time > period.end))
			continue;
		events += is_event;
		if (!out)
			continue;
		size_t begun = lm_pb_begin(out, field.number);
		lm_buf_append(out, field.bytes);
		if (is_event && !lm_pb_has(&packet, LM_PACKET_CLOCK))
			lm_pb_put_uint(out, LM_PACKET_CLOCK, period.clock);
		lm_pb_end(out, begun);
	}
	return events;
}

struct fetch {
	struct lm_adb *adb;
	const char *folder; /* on the device */
	char local[PATH_MAX];
	struct period monotonic, boot;
	struct lm_buf packets;
};

static int take_file(struct fetch *fetch, struct lm_span name, struct lm_error *err)
{
	const char *remote =
		lm_arena_printf(&fetch->adb->arena, "%s/%.*s", fetch->folder, LM_SPAN_ARG(name));
	if (!remote)
		return lm_fail_memory(err);
	struct lm_span bytes = { 0 };
	int rc = lm_adb_copy(fetch->adb, "pull", remote, fetch->local, err);
	if (rc || (rc = lm_adb_map_pulled(fetch->local, err, &bytes)))
		return rc;
	lm_adb_tidy(fetch->adb, LM_WORDS("rm", "-f", remote));
	/* The packets name no clock. System.nanoTime() falls behind the boot clock while the device
	 * sleeps, so the clock is the one on which they fit the recording. */
	size_t monotonic = copy_packets(bytes, fetch->monotonic, NULL),
	       boot = copy_packets(bytes, fetch->boot, NULL);
	/* Each start of the app has a file, whose tracks may have the numbers of another's. */
	if (monotonic || boot)
		copy_packets(bytes, boot > monotonic ? fetch->boot : fetch->monotonic,
			     &fetch->packets);
	lm_scratch_unmap(bytes);
	return 0;
}

/* The reply is 'Broadcast completed: result=2, data="/storage/.../perfetto_traces"'. */
static int flush(const struct lm_app_tracer *tracer, struct lm_error *err, const char **ret)
{
	struct lm_adb *adb = tracer->adb;
	int rc = lm_adb_shell(adb, LM_WORDS("am", "broadcast", "-a", FLUSH, tracer->receiver), err);
	if (rc)
		return rc;
	struct lm_span rest = lm_adb_value(adb, "Broadcast completed: ");
	lm_span_split(&rest, '"');
	struct lm_span folder = lm_span_split(&rest, '"');
	/* The app chooses this, and its files are removed. */
	if (!lm_span_starts(folder, "/") || !lm_span_ends(folder, "/perfetto_traces"))
		return lm_fail(err, LM_EUSAGE,
			       "runner.compose_names: %s did not hand over its trace: %s",
			       tracer->package, adb->reply);
	return (*ret = lm_arena_copy(&adb->arena, folder)) ? 0 : lm_fail_memory(err);
}

static int append(const char *path, struct lm_span bytes, struct lm_error *err)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	int rc = fd >= 0 && lm_write_all(fd, bytes)
			 ? 0
			 : lm_fail(err, LM_EOUTPUT, "%s: cannot write: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return rc;
}

int lm_app_tracer_fetch(struct lm_app_tracer *tracer, const char *path, int64_t duration_ms,
			struct lm_scratch *scratch, struct lm_error *err)
{
	struct lm_adb *adb = tracer->adb;
	struct fetch fetch = { adb };
	struct lm_span trace;
	int rc = flush(tracer, err, &fetch.folder);
	if (rc || (rc = lm_scratch_path(scratch, "app", err, fetch.local)) ||
	    (rc = lm_adb_shell(adb, LM_WORDS("ls", "-1", fetch.folder), err)) ||
	    (rc = lm_adb_map_pulled(path, err, &trace)))
		return rc;
	fetch.monotonic = period_of(trace, MONOTONIC_CLOCK, duration_ms);
	fetch.boot = period_of(trace, BOOT_CLOCK, duration_ms);
	lm_scratch_unmap(trace);
	struct lm_span names = lm_span_of(lm_arena_copy(&adb->arena, lm_span_of(adb->reply)));
	if (!names.at)
		return lm_fail_memory(err);
	while (!rc && names.size)
		rc = take_file(&fetch, lm_span_split(&names, '\n'), err);
	if (!rc)
		rc = fetch.packets.failed ? lm_fail_memory(err)
					  : append(path, lm_buf_span(&fetch.packets), err);
	bool is_empty = !fetch.packets.size;
	lm_buf_deinit(&fetch.packets);
	if (!rc && is_empty)
		tracer->logger->warn(
			"%s's own tracer recorded nothing in this repeat; from Compose 1.13 "
			"on, that leaves the trace without the names of composables",
			tracer->package);
	return rc;
}

void lm_app_tracer_stop(struct lm_app_tracer *tracer)
{
	if (tracer->receiver)
		lm_adb_end_tracing(tracer->adb, STOP, tracer->receiver, tracer->logger);
}
