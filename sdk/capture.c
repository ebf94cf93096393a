#include "capture.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "wire/heap.h"

#define SHORTEST_PAUSE LM_MILLISECOND
#define LONGEST_PAUSE (10 * LM_MILLISECOND)
#define FLIGHT_PAUSE (100 * LM_MILLISECOND)
#define NAME_LIFETIME (10 * LM_MILLISECOND)
/* Each ring is a mapping, of which Linux allows a process 65530. */
#define MOST_EXITED 16384

struct lm_capture *lm_capture_create(uint32_t epoch, bool is_flight, uint64_t exited_bytes)
{
	struct lm_capture *capture = calloc(1, sizeof(*capture));
	if (!capture)
		return NULL;
	capture->epoch = epoch;
	capture->is_flight = is_flight;
	capture->exited_bytes = exited_bytes;
	capture->writer.file = -1;
	lm_clock_choose();
	capture->busy_at = lm_timescale_update(&capture->scale).ns;
	lm_rings_take_strays();
	return capture;
}

static void count_overwritten(struct lm_packet_losses *losses, uint64_t words)
{
	losses->chunks_overwritten += (words + LM_CHUNK_WORDS - 1) / LM_CHUNK_WORDS;
	losses->bytes_overwritten += words * sizeof(uint64_t);
}

static void adopt_new_rings(struct lm_capture *capture)
{
	for (struct lm_ring *ring = lm_rings_take_new(), *next; ring; ring = next) {
		next = ring->next;
		struct lm_cursor cursor = { ring, ring->words, .author.tid = ring->tid };
		memcpy(cursor.author.name, ring->first_name, LM_NAME_SIZE);
		bool is_ours = ring->epoch == capture->epoch;
		if (is_ours && lm_vec_append(&capture->cursors, cursor))
			continue;
		if (is_ours) {
			/* Its thread must not wait for a reader that it does not have. */
			ring->is_abandoned = true;
			capture->retired.unfinished_writers = 1;
		}
		lm_ring_release(ring);
	}
	capture->retired.events_dropped += lm_rings_take_strays();
}

void lm_capture_destroy(struct lm_capture *capture)
{
	if (!capture)
		return;
	adopt_new_rings(capture);
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors) {
		lm_ring_shrink(cursor->ring);
		lm_ring_release(cursor->ring);
	}
	lm_vec_deinit(&capture->cursors);
	lm_watch_deinit(&capture->watch);
	lm_writer_deinit(&capture->writer);
	if (lm_writer_has_file(&capture->writer))
		close(capture->writer.file);
	free(capture);
}

static struct lm_packet_losses count_losses(const struct lm_capture *capture)
{
	struct lm_packet_losses losses = capture->retired;
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors)
		losses.events_dropped += cursor->ring->dropped;
	return losses;
}

/* Threads rename themselves. Returns whether this one has. */
static bool refresh_name(struct lm_cursor *cursor)
{
	char path[48], text[LM_NAME_SIZE + 1], name[LM_NAME_SIZE] = { 0 };
	if (!cursor->ring->has_exited) {
		snprintf(path, sizeof(path), "/proc/self/task/%d/comm", (int)cursor->author.tid);
		struct lm_span line = lm_read_start(path, text, sizeof(text));
		if (line.size)
			memcpy(name, line.at, line.size - 1);
	}
	if (cursor->ring->has_exited)
		memcpy(name, cursor->ring->last_name, LM_NAME_SIZE);
	if (!*name || strcmp(name, cursor->author.name) == 0)
		return false;
	memcpy(cursor->author.name, name, LM_NAME_SIZE);
	return true;
}

/* Returns whether the ring has anything new. */
static bool catch_up(struct lm_capture *capture, struct lm_cursor *cursor, int64_t now,
		     bool is_last)
{
	cursor->is_final = cursor->ring->has_exited;
	cursor->end = atomic_load_explicit(&cursor->ring->head, memory_order_acquire);
	bool has_news = cursor->at < cursor->end;
	if (is_last || cursor->is_final || (has_news && now - cursor->named_at >= NAME_LIFETIME)) {
		cursor->named_at = now;
		struct lm_writer *writer = &capture->writer;
		if (refresh_name(cursor) && cursor->is_described && writer->format->put_author)
			writer->format->put_author(writer, &cursor->author, cursor->latest);
	}
	return has_news;
}

static void end_slices(struct lm_writer *writer, struct lm_cursor *cursors, size_t count,
		       int64_t ts)
{
	for (size_t i = 0; i < count; i++)
		if (!cursors[i].ring->has_exited)
			lm_merge_end_slices(writer, &cursors[i], ts);
}

/* Returns the pause that may follow. No thread can call for an earlier pass without a system call,
 * so the pause grows only slowly after the start and after a burst. */
static int64_t stream(struct lm_capture *capture, bool is_last, bool ends_slices)
{
	struct lm_reading now = lm_timescale_update(&capture->scale);
	adopt_new_rings(capture);
	bool has_news = false, is_behind = false;
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors) {
		has_news |= catch_up(capture, cursor, now.ns, is_last);
		uint64_t waiting = cursor->end - cursor->at;
		is_behind |= waiting > cursor->ring->mask / 4;
		if (waiting > cursor->ring->mask / 64)
			capture->busy_at = now.ns;
	}
	struct lm_writer *writer = &capture->writer;
	struct lm_merge merge = { writer, &capture->scale, is_last ? UINT64_MAX : now.ticks,
				  capture->merged_until };
	if (has_news)
		lm_merge(&merge, capture->cursors.items, capture->cursors.count);
	capture->merged_until = now.ns;
	if (ends_slices)
		end_slices(writer, capture->cursors.items, capture->cursors.count, now.ns);

	struct lm_packet_losses losses = count_losses(capture);
	has_news |= writer->packets.bytes.size || losses.events_dropped != capture->stated_drops;
	capture->stated_drops = losses.events_dropped;
	if (has_news || is_last)
		lm_writer_begin(writer, now.ns);
	if (is_last)
		lm_writer_finish(writer, losses);
	else if (has_news)
		lm_writer_pause(writer, losses);
	int64_t calm = LM_MAX((now.ns - capture->busy_at) / 4, SHORTEST_PAUSE);
	return is_behind ? 0 : LM_MIN(calm, LONGEST_PAUSE);
}

/* A streamed ring goes once it has been read; in flight mode the oldest go, to keep the cap. */
static void retire_exited(struct lm_capture *capture)
{
	uint64_t bytes = 0, exited = 0;
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors) {
		if (capture->is_flight && (cursor->is_final = cursor->ring->has_exited)) {
			bytes += lm_ring_bytes(cursor->ring);
			exited++;
		}
	}
	size_t kept = 0;
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors) {
		bool is_due = capture->is_flight
				      ? bytes > capture->exited_bytes || exited > MOST_EXITED
				      : cursor->at == cursor->end;
		if (!cursor->is_final || !is_due) {
			capture->cursors.items[kept++] = *cursor;
			continue;
		}
		if (capture->is_flight) {
			bytes -= lm_ring_bytes(cursor->ring);
			exited--;
			count_overwritten(&capture->retired, cursor->ring->head);
		}
		capture->retired.events_dropped += cursor->ring->dropped;
		lm_ring_release(cursor->ring);
	}
	capture->cursors.count = kept;
}

/* The clocks are read after the rings' ends, as later ticks would have no time yet. */
static void watch_rings(struct lm_capture *capture)
{
	adopt_new_rings(capture);
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors)
		cursor->end = atomic_load_explicit(&cursor->ring->head, memory_order_acquire);
	lm_timescale_update(&capture->scale);
	lm_vec_for_each(struct lm_cursor, cursor, &capture->cursors)
		lm_watch_ring(&capture->watch, cursor, &capture->scale);
}

int64_t lm_capture_tend(struct lm_capture *capture)
{
	lm_writer_reopen(&capture->writer);
	int64_t pause = FLIGHT_PAUSE;
	if (capture->is_flight)
		watch_rings(capture);
	else
		pause = stream(capture, false, false);
	retire_exited(capture);
	return pause;
}

/* Every ring is copied before any is written, so that they all show the same moment. */
static void write_snapshots(struct lm_capture *capture, struct lm_writer *writer, bool ends_slices,
			    int64_t since)
{
	watch_rings(capture);
	retire_exited(capture);
	struct lm_packet_losses losses = count_losses(capture);
	struct lm_cursor *copies = lm_realloc(NULL, (capture->cursors.count + 1) * sizeof(*copies));
	size_t count = 0;
	for (struct lm_snapshot snapshot; copies && count < capture->cursors.count; count++) {
		const struct lm_cursor *cursor = &capture->cursors.items[count];
		if (!lm_ring_snapshot(cursor->ring, &snapshot))
			break;
		copies[count] = (struct lm_cursor){ cursor->ring, snapshot.words, snapshot.first,
						    snapshot.end, .author = cursor->author };
	}
	if (copies && count == capture->cursors.count) {
		struct lm_reading now = lm_timescale_update(&capture->scale);
		for (size_t i = 0; i < count; i++) {
			uint64_t first = copies[i].at;
			refresh_name(&copies[i]);
			if (!lm_merge_skip(&copies[i], &capture->scale, since))
				count_overwritten(&losses, first);
		}
		lm_merge(&(struct lm_merge){ writer, &capture->scale, UINT64_MAX }, copies, count);
		if (ends_slices)
			end_slices(writer, copies, count, now.ns);
		lm_writer_begin(writer, now.ns);
		lm_writer_finish(writer, losses);
	} else {
		writer->error = ENOMEM;
	}
	for (size_t i = 0; i < count; i++)
		lm_ring_free_snapshot(copies[i].ring, copies[i].words);
	lm_free(copies);
}

int lm_capture_dump(struct lm_capture *capture, const struct lm_format *format, int file,
		    int64_t since)
{
	struct lm_writer writer;
	lm_writer_init(&writer, format, file);
	write_snapshots(capture, &writer, false, since);
	lm_writer_deinit(&writer);
	return writer.error;
}

void lm_capture_finish(struct lm_capture *capture, enum lm_finish how)
{
	struct lm_writer *writer = &capture->writer;
	lm_writer_reopen(writer);
	adopt_new_rings(capture);
	if (how == LM_FINISH_FOR_NOW && capture->yields_name && !capture->cursors.count &&
	    !writer->has_header && !capture->retired.chunks_overwritten)
		return;
	if (!capture->is_flight) {
		stream(capture, true, how == LM_FINISH_EXITED);
	} else if (writer->file >= 0) {
		lm_writer_rewind(writer);
		write_snapshots(capture, writer, how == LM_FINISH_EXITED, 0);
	}
}
