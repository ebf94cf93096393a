#include "read/proto/parts.h"

#include <pthread.h>
#include <stdlib.h>

#include "read/proto/part_decoder.h"

/* Helpers rest when this many events per thread wait to be taken, and go on when half are left. */
#define READY_EVENTS 4096
#define PARTS_PER_HELPER 16
#define SMALLEST_RUN 16

struct part {
	uint32_t position;
	uint16_t queue;
	enum __attribute__((packed)) {
		WAITING,
		CLAIMED,
		READY,
		TAKEN
	} state;
	struct lm_event_run *run; /* while it is ready */
};

struct helper {
	struct lm_parts *parts;
	struct lm_part_decoder *decoder;
	pthread_t thread;
};

struct lm_parts {
	struct lm_proto_reader *reader;
	LM_VEC(size_t) firsts;		 /* each queue's first part */
	LM_VEC(struct lm_keyed) agenda;	 /* kernel parts by the time at which they will be wanted */
	struct lm_part_decoder *decoder; /* the merging thread's */
	struct lm_part_decoder *sink_decoder;
	LM_VEC(struct helper) helpers;
	size_t most_ready;

	/* Taken before `lock`, by who may claim a part of that queue. */
	pthread_mutex_t walk_locks[LM_TOKEN_QUEUES];
	struct lm_token_walk walks[LM_TOKEN_QUEUES];

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t has_room, has_part;
	LM_VEC(struct part) parts;
	/* By the bits of their capacity, so that small parts do not each hold a large one. */
	LM_VEC(struct lm_event_run *) spare_runs[48];
	size_t next_on_agenda, ready_events, resting;
	size_t next_of_tracks, end_of_tracks; /* the parts of track events that may be waiting */
	int64_t tracks_wanted_at;
	bool is_closing, failed;
};

/* A part is wanted as soon as the one before it has been used up. */
static bool plan_queue(struct lm_parts *parts, size_t queue)
{
	const struct lm_proto_reader *reader = parts->reader;
	bool is_kept = lm_vec_append(&parts->firsts, parts->parts.count);
	int64_t wanted_at = -1;
	for (size_t at = 0, count = lm_parts_in_queue(reader, queue); is_kept && at < count; at++) {
		struct lm_keyed item = { wanted_at, parts->parts.count };
		is_kept = lm_vec_append(&parts->parts,
					(struct part){ (uint32_t)at, (uint16_t)queue });
		if (queue < LM_TOKEN_QUEUES)
			continue;
		is_kept = is_kept && lm_vec_append(&parts->agenda, item);
		wanted_at = LM_MAX(
			wanted_at,
			reader->queues.items[queue - LM_TOKEN_QUEUES].parts.items[at].latest);
	}
	return is_kept;
}

static unsigned top_bit(size_t number)
{
	return 63 - (unsigned)__builtin_clzll(number);
}

/* `lock` is held on entry to and return from this and the next three functions. */
static void decode(struct lm_parts *parts, struct lm_part_decoder *decoder, struct part *part)
{
	part->state = CLAIMED;
	size_t size =
		LM_MAX(lm_part_size(parts->reader, part->queue, part->position), SMALLEST_RUN);
	unsigned bits = top_bit(size - 1) + 1;
	struct lm_event_run *run = NULL;
	for (unsigned at = bits; at < bits + 2 && !run; at++)
		if (parts->spare_runs[at].count)
			run = parts->spare_runs[at].items[--parts->spare_runs[at].count];
	pthread_mutex_unlock(&parts->lock);
	run = run ? run : calloc(1, sizeof(*run));
	bool is_decoded = run && lm_vec_reserve(&run->events, (size_t)1 << bits);
	if (part->queue < LM_TOKEN_QUEUES) {
		is_decoded &= lm_part_prepare(decoder, part->queue, part->position,
					      &parts->walks[part->queue]);
		pthread_mutex_unlock(&parts->walk_locks[part->queue]);
	}
	is_decoded = is_decoded && lm_part_decode(decoder, part->queue, part->position, run);
	pthread_mutex_lock(&parts->lock);
	parts->failed |= !is_decoded;
	part->state = READY;
	part->run = run;
	parts->ready_events += run ? run->events.count : 0;
	if (is_decoded && part->queue == LM_QUEUE_OF_TRACK_EVENTS && run->events.count)
		parts->tracks_wanted_at = lm_vec_last(&run->events)->ts;
}

/* Decodes the part, unless another thread has claimed it or does so meanwhile. */
static void claim(struct lm_parts *parts, struct lm_part_decoder *decoder, struct part *part)
{
	if (part->state != WAITING)
		return;
	if (part->queue < LM_TOKEN_QUEUES) {
		pthread_mutex_t *walk_lock = &parts->walk_locks[part->queue];
		pthread_mutex_unlock(&parts->lock);
		pthread_mutex_lock(walk_lock);
		pthread_mutex_lock(&parts->lock);
		if (part->state != WAITING) {
			pthread_mutex_unlock(walk_lock);
			return;
		}
	}
	decode(parts, decoder, part);
}

/* The waiting part that will be wanted first, or NULL. */
static struct part *next_wanted(struct lm_parts *parts)
{
	struct part *all = parts->parts.items, *kernel = NULL, *tracks = NULL;
	while (!kernel && parts->next_on_agenda < parts->agenda.count) {
		struct part *part = &all[parts->agenda.items[parts->next_on_agenda].value];
		if (part->state == WAITING)
			kernel = part;
		else
			parts->next_on_agenda++;
	}
	while (!tracks && parts->next_of_tracks < parts->end_of_tracks) {
		if (all[parts->next_of_tracks].state == WAITING)
			tracks = &all[parts->next_of_tracks];
		else
			parts->next_of_tracks++;
	}
	if (!kernel || !tracks)
		return kernel ? kernel : tracks;
	return parts->agenda.items[parts->next_on_agenda].key < parts->tracks_wanted_at ? kernel
											: tracks;
}

static bool decode_next(struct lm_parts *parts, struct lm_part_decoder *decoder)
{
	struct part *part = parts->ready_events < parts->most_ready ? next_wanted(parts) : NULL;
	if (part)
		claim(parts, decoder, part);
	return part;
}

static void *help(void *argument)
{
	const struct helper *helper = argument;
	struct lm_parts *parts = helper->parts;
	pthread_mutex_lock(&parts->lock);
	while (!parts->is_closing) {
		if (decode_next(parts, helper->decoder)) {
			pthread_cond_signal(&parts->has_part);
		} else {
			parts->resting++;
			pthread_cond_wait(&parts->has_room, &parts->lock);
		}
	}
	pthread_mutex_unlock(&parts->lock);
	return NULL;
}

bool lm_parts_work_ahead(void *context)
{
	struct lm_parts *parts = context;
	pthread_mutex_lock(&parts->lock);
	bool has_worked = decode_next(parts, parts->sink_decoder);
	pthread_cond_signal(&parts->has_part);
	pthread_mutex_unlock(&parts->lock);
	return has_worked;
}

static void destroy_run(struct lm_event_run *run)
{
	if (run)
		lm_vec_deinit(&run->events);
	free(run);
}

/* A run that grew may never be asked for again, so only so many of a size are kept. */
static void keep_spare(struct lm_parts *parts, struct lm_event_run *run)
{
	unsigned bits = top_bit(run->events.capacity | 1);
	if (!run->events.capacity ||
	    parts->spare_runs[bits].count << bits > 2 * parts->most_ready ||
	    !lm_vec_append(&parts->spare_runs[bits], run))
		destroy_run(run);
}

bool lm_parts_take(struct lm_parts *parts, size_t queue, size_t position, struct lm_event_run *run)
{
	struct part *part = &parts->parts.items[parts->firsts.items[queue] + position];
	pthread_mutex_lock(&parts->lock);
	claim(parts, parts->decoder, part);
	while (part->state != READY)
		if (!decode_next(parts, parts->decoder) && part->state != READY)
			pthread_cond_wait(&parts->has_part, &parts->lock);

	if (part->run) {
		struct lm_event_run used = *run;
		*run = *part->run;
		*part->run = used;
		keep_spare(parts, part->run);
		parts->ready_events -= run->events.count;
	}
	*part = (struct part){ .state = TAKEN };
	if (parts->resting && parts->ready_events < parts->most_ready / 2 && next_wanted(parts)) {
		parts->resting = 0;
		pthread_cond_broadcast(&parts->has_room);
	}
	bool is_sound = !parts->failed;
	pthread_mutex_unlock(&parts->lock);
	return is_sound;
}

/* The merge and the sink have a thread each. Without helpers they do all the work themselves. */
static bool start_helpers(struct lm_parts *parts)
{
	unsigned threads = parts->reader->source->options.threads;
	size_t wanted = LM_MIN(LM_MAX(threads, 2) - 2, parts->parts.count / PARTS_PER_HELPER);
	parts->most_ready = READY_EVENTS * (wanted + 2);
	if (!lm_vec_reserve(&parts->helpers, wanted))
		return false;
	for (; parts->helpers.count < wanted; parts->helpers.count++) {
		struct helper *helper = &parts->helpers.items[parts->helpers.count];
		*helper = (struct helper){ parts, lm_part_decoder_create(parts->reader) };
		if (!helper->decoder || pthread_create(&helper->thread, NULL, help, helper) != 0) {
			lm_part_decoder_destroy(helper->decoder);
			break;
		}
	}
	return true;
}

struct lm_parts *lm_parts_create(struct lm_proto_reader *reader)
{
	struct lm_parts *parts = calloc(1, sizeof(*parts));
	if (!parts)
		return NULL;
	parts->reader = reader;
	pthread_mutex_init(&parts->lock, NULL);
	for (size_t queue = 0; queue < LM_TOKEN_QUEUES; queue++)
		pthread_mutex_init(&parts->walk_locks[queue], NULL);
	parts->next_of_tracks = lm_parts_in_queue(reader, LM_QUEUE_OF_PACKETS);
	parts->end_of_tracks =
		parts->next_of_tracks + lm_parts_in_queue(reader, LM_QUEUE_OF_TRACK_EVENTS);
	pthread_cond_init(&parts->has_room, NULL);
	pthread_cond_init(&parts->has_part, NULL);
	parts->decoder = lm_part_decoder_create(reader);
	parts->sink_decoder = lm_part_decoder_create(reader);
	bool is_planned = parts->decoder && parts->sink_decoder;
	for (size_t queue = 0; is_planned && queue < LM_TOKEN_QUEUES + reader->queues.count;
	     queue++)
		is_planned = plan_queue(parts, queue);
	if (!is_planned || !lm_sort_keyed(parts->agenda.items, parts->agenda.count) ||
	    !start_helpers(parts)) {
		lm_parts_destroy(parts);
		return NULL;
	}
	return parts;
}

void lm_parts_destroy(struct lm_parts *parts)
{
	if (!parts)
		return;
	pthread_mutex_lock(&parts->lock);
	parts->is_closing = true;
	pthread_cond_broadcast(&parts->has_room);
	pthread_mutex_unlock(&parts->lock);
	lm_vec_for_each(struct helper, helper, &parts->helpers)
		pthread_join(helper->thread, NULL);
	lm_vec_for_each(struct helper, helper, &parts->helpers)
		lm_part_decoder_destroy(helper->decoder);
	lm_vec_deinit(&parts->helpers);
	for (size_t queue = 0; queue < LM_TOKEN_QUEUES; queue++) {
		lm_token_walk_deinit(&parts->walks[queue]);
		pthread_mutex_destroy(&parts->walk_locks[queue]);
	}
	lm_part_decoder_destroy(parts->decoder);
	lm_part_decoder_destroy(parts->sink_decoder);

	lm_vec_for_each(struct part, part, &parts->parts)
		destroy_run(part->run);
	for (size_t bits = 0; bits < LM_COUNT(parts->spare_runs); bits++) {
		lm_vec_for_each(struct lm_event_run *, run, &parts->spare_runs[bits])
			destroy_run(*run);
		lm_vec_deinit(&parts->spare_runs[bits]);
	}
	lm_vec_deinit(&parts->parts);
	lm_vec_deinit(&parts->agenda);
	lm_vec_deinit(&parts->firsts);
	pthread_cond_destroy(&parts->has_part);
	pthread_cond_destroy(&parts->has_room);
	pthread_mutex_destroy(&parts->lock);
	free(parts);
}
