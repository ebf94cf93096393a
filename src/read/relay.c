/* relay.c - events passed from the reader's thread to the sink's, through a ring of batches. */
#include <pthread.h>
#include <stdlib.h>

#include "read/emit.h"

/* Together they stay within one core's cache. */
#define BATCH_EVENTS 1024
#define BATCHES 14

struct lm_relay {
	struct lm_emitter emitter;
	struct lm_sink *sink;
	struct lm_idle_work idle;
	struct lm_event *events;
	size_t counts[BATCHES];
	struct lm_error err;
	bool has_thread;
	pthread_t thread;

	pthread_mutex_t lock; /* guards what follows */
	pthread_cond_t changed;
	size_t filled, consumed; /* batches since the start */
	bool is_closed;
	int rc;
};

#define RING_BYTES (sizeof(struct lm_event) * BATCH_EVENTS * BATCHES)

static struct lm_event *batch_at(const struct lm_relay *relay, size_t number)
{
	return relay->events + number % BATCHES * BATCH_EVENTS;
}

/* The lock is held on entry and on return. */
static void pass_time(struct lm_relay *relay)
{
	pthread_mutex_unlock(&relay->lock);
	bool has_worked = relay->idle.run && relay->idle.run(relay->idle.context);
	pthread_mutex_lock(&relay->lock);
	if (!has_worked && !relay->is_closed && relay->consumed == relay->filled)
		pthread_cond_wait(&relay->changed, &relay->lock);
}

/* Waking a thread costs more than a batch does, so each side sleeps until half the ring is its. */
static void *consume_batches(void *argument)
{
	struct lm_relay *relay = argument;
	pthread_mutex_lock(&relay->lock);
	while (!relay->is_closed || relay->consumed < relay->filled) {
		if (relay->consumed == relay->filled) {
			pass_time(relay);
			continue;
		}
		size_t number = relay->consumed;
		int rc = relay->rc;
		pthread_mutex_unlock(&relay->lock);
		if (!rc)
			rc = relay->sink->consume(relay->sink, batch_at(relay, number),
						  relay->counts[number % BATCHES], &relay->err);
		pthread_mutex_lock(&relay->lock);
		relay->rc = rc;
		if (relay->filled - ++relay->consumed == BATCHES / 2)
			pthread_cond_signal(&relay->changed);
	}
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

static void hand_over(struct lm_emitter *emitter)
{
	struct lm_relay *relay = (struct lm_relay *)emitter;
	struct lm_event *batch = emitter->end - BATCH_EVENTS;
	size_t count = (size_t)(emitter->at - batch);
	if (relay->has_thread) {
		pthread_mutex_lock(&relay->lock);
		relay->counts[relay->filled % BATCHES] = count;
		if (++relay->filled - relay->consumed == BATCHES / 2)
			pthread_cond_signal(&relay->changed);
		while (relay->filled - relay->consumed == BATCHES)
			pthread_cond_wait(&relay->changed, &relay->lock);
		emitter->failed = relay->rc;
		batch = batch_at(relay, relay->filled);
		pthread_mutex_unlock(&relay->lock);
	} else if (!relay->rc) {
		relay->rc = relay->sink->consume(relay->sink, batch, count, &relay->err);
		emitter->failed = relay->rc;
	}
	emitter->at = batch;
	emitter->end = batch + BATCH_EVENTS;
}

struct lm_relay *lm_relay_create(struct lm_sink *sink, unsigned threads, struct lm_idle_work idle)
{
	struct lm_relay *relay = calloc(1, sizeof(*relay));
	struct lm_event *events = relay ? lm_block_grow(NULL, 0, RING_BYTES) : NULL;
	if (!events) {
		free(relay);
		return NULL;
	}
	relay->emitter = (struct lm_emitter){ events, events + BATCH_EVENTS, hand_over, false };
	relay->sink = sink;
	relay->idle = idle;
	relay->events = events;
	pthread_mutex_init(&relay->lock, NULL);
	pthread_cond_init(&relay->changed, NULL);
	relay->has_thread =
		threads > 1 && pthread_create(&relay->thread, NULL, consume_batches, relay) == 0;
	return relay;
}

struct lm_emitter *lm_relay_emitter(struct lm_relay *relay)
{
	return &relay->emitter;
}

int lm_relay_finish(struct lm_relay *relay, struct lm_error *err)
{
	if (relay->emitter.at != relay->emitter.end - BATCH_EVENTS)
		hand_over(&relay->emitter);
	if (relay->has_thread) {
		pthread_mutex_lock(&relay->lock);
		relay->is_closed = true;
		pthread_cond_signal(&relay->changed);
		pthread_mutex_unlock(&relay->lock);
		pthread_join(relay->thread, NULL);
	}
	int rc = relay->rc;
	if (rc)
		*err = relay->err;
	pthread_cond_destroy(&relay->changed);
	pthread_mutex_destroy(&relay->lock);
	lm_block_free(relay->events, RING_BYTES);
	free(relay);
	return rc;
}
