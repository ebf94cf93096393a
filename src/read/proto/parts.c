#include "read/proto/parts.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "read/proto/part_decoder.h"

/* Helpers rest when this many events wait to be taken, and go on when half are left. */
#define MOST_READY_EVENTS 8192

struct part {
	uint32_t queue, position;
	enum {
		WAITING,
		CLAIMED,
		READY,
		TAKEN
	} state;
	struct lm_event_run run;
};

struct helper {
	struct lm_parts *parts;
	struct lm_part_decoder *decoder;
	pthread_t thread;
};

struct lm_parts {
	struct lm_proto_reader *reader;
	LM_VEC(size_t) firsts;		 /* each queue's first part */
	LM_VEC(struct lm_keyed) agenda;	 /* parts by the time at which they will be wanted */
	struct lm_part_decoder *decoder; /* the merging thread's */
	struct lm_part_decoder *chore_decoder;
	struct helper helpers[LM_MOST_WORKERS];
	size_t helper_count;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t has_room, has_part;
	LM_VEC(struct part) parts;
	LM_VEC(struct lm_event_run) spare_runs;
	size_t next_on_agenda, ready_events, resting;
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
					(struct part){ (uint32_t)queue, (uint32_t)at }) &&
			  (queue == LM_QUEUE_OF_PACKETS || lm_vec_append(&parts->agenda, item));
		wanted_at = LM_MAX(wanted_at, lm_part_latest(reader, queue, at));
	}
	return is_kept;
}

/* The lock is held on entry to and return from this and the next function. */
static void decode(struct lm_parts *parts, struct lm_part_decoder *decoder, struct part *part)
{
	part->state = CLAIMED;
	if (parts->spare_runs.count)
		part->run = parts->spare_runs.items[--parts->spare_runs.count];
	pthread_mutex_unlock(&parts->lock);
	bool is_decoded = lm_part_decode(decoder, part->queue, part->position, &part->run);
	pthread_mutex_lock(&parts->lock);
	parts->failed |= !is_decoded;
	parts->ready_events += part->run.events.count;
	part->state = READY;
}

static bool decode_next(struct lm_parts *parts, struct lm_part_decoder *decoder)
{
	while (parts->next_on_agenda < parts->agenda.count &&
	       parts->ready_events < MOST_READY_EVENTS) {
		struct part *part =
			&parts->parts.items[parts->agenda.items[parts->next_on_agenda++].value];
		if (part->state == WAITING) {
			decode(parts, decoder, part);
			return true;
		}
	}
	return false;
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
	bool has_worked = decode_next(parts, parts->chore_decoder);
	pthread_cond_signal(&parts->has_part);
	pthread_mutex_unlock(&parts->lock);
	return has_worked;
}

bool lm_parts_take(struct lm_parts *parts, size_t queue, size_t position, struct lm_event_run *run)
{
	struct part *part = &parts->parts.items[parts->firsts.items[queue] + position];
	pthread_mutex_lock(&parts->lock);
	if (run->events.capacity && !lm_vec_append(&parts->spare_runs, *run))
		lm_vec_deinit(&run->events);
	if (part->state == WAITING)
		decode(parts, parts->decoder, part);
	while (part->state != READY)
		if (!decode_next(parts, parts->decoder) && part->state != READY)
			pthread_cond_wait(&parts->has_part, &parts->lock);

	*run = part->run;
	*part = (struct part){ .state = TAKEN };
	parts->ready_events -= run->events.count;
	if (parts->resting && parts->ready_events < MOST_READY_EVENTS / 2 &&
	    parts->next_on_agenda < parts->agenda.count) {
		parts->resting = 0;
		pthread_cond_broadcast(&parts->has_room);
	}
	bool is_sound = !parts->failed;
	pthread_mutex_unlock(&parts->lock);
	return is_sound;
}

/* The merge keeps up with about this many; without any it does all the work itself. */
static void start_helpers(struct lm_parts *parts)
{
	enum {
		MOST_HELPERS = 3,
		FEWEST_PARTS = 4
	};
	/* The merge and the sink have a thread each. */
	unsigned threads = parts->reader->source->options.threads;
	size_t wanted = threads > 2 ? LM_MIN(threads - 2, MOST_HELPERS) : 0;
	for (; parts->helper_count < wanted && parts->agenda.count >= FEWEST_PARTS;
	     parts->helper_count++) {
		struct helper *helper = &parts->helpers[parts->helper_count];
		*helper = (struct helper){ parts, lm_part_decoder_create(parts->reader) };
		if (!helper->decoder || pthread_create(&helper->thread, NULL, help, helper) != 0) {
			lm_part_decoder_destroy(helper->decoder);
			return;
		}
	}
}

struct lm_parts *lm_parts_create(struct lm_proto_reader *reader)
{
	struct lm_parts *parts = calloc(1, sizeof(*parts));
	if (!parts)
		return NULL;
	parts->reader = reader;
	pthread_mutex_init(&parts->lock, NULL);
	pthread_cond_init(&parts->has_room, NULL);
	pthread_cond_init(&parts->has_part, NULL);
	parts->decoder = lm_part_decoder_create(reader);
	parts->chore_decoder = lm_part_decoder_create(reader);
	bool is_planned = parts->decoder && parts->chore_decoder;
	for (size_t queue = 0; is_planned && queue < LM_TOKEN_QUEUES + reader->queues.count;
	     queue++)
		is_planned = plan_queue(parts, queue);
	if (!is_planned || !lm_sort_keyed(parts->agenda.items, parts->agenda.count)) {
		lm_parts_destroy(parts);
		return NULL;
	}
	start_helpers(parts);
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
	for (size_t i = 0; i < parts->helper_count; i++)
		pthread_join(parts->helpers[i].thread, NULL);
	for (size_t i = 0; i < parts->helper_count; i++)
		lm_part_decoder_destroy(parts->helpers[i].decoder);
	lm_part_decoder_destroy(parts->decoder);
	lm_part_decoder_destroy(parts->chore_decoder);

	lm_vec_for_each(struct part, part, &parts->parts)
		lm_vec_deinit(&part->run.events);
	lm_vec_for_each(struct lm_event_run, run, &parts->spare_runs)
		lm_vec_deinit(&run->events);
	lm_vec_deinit(&parts->parts);
	lm_vec_deinit(&parts->spare_runs);
	lm_vec_deinit(&parts->agenda);
	lm_vec_deinit(&parts->firsts);
	pthread_cond_destroy(&parts->has_part);
	pthread_cond_destroy(&parts->has_room);
	pthread_mutex_destroy(&parts->lock);
	free(parts);
}
