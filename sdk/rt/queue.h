/* queue.h - the indices of a bounded queue between one producer and one consumer.
 *
 * The records are in an array of the owner's. Indices only grow, so they are the counters of what
 * was enqueued and drained as well. Each side stores its index with release order once it is done
 * with a slot, and loads the other's with acquire order before it touches one. Nobody waits.
 */
#ifndef LM_SDK_RT_QUEUE_H
#define LM_SDK_RT_QUEUE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Two lines of 64 bytes, since processors fetch them in pairs. */
#define LM_RT_LINE 128

_Static_assert(__atomic_always_lock_free(sizeof(uint64_t), 0), "counters must take no lock");

typedef _Atomic uint64_t lm_rt_counter;

struct lm_rt_queue {
	/* The producer's. Each attempt ends in one of the four counters. */
	_Alignas(LM_RT_LINE) lm_rt_counter enqueued;
	lm_rt_counter dropped, invalid, sampled_out;
	uint64_t full_at; /* as of its last look at `drained`, which spares it most looks */

	_Alignas(LM_RT_LINE) lm_rt_counter drained;

	_Alignas(LM_RT_LINE) uint32_t capacity;
	uint32_t mask; /* the array's length, a power of two, less one */
};

static inline uint64_t lm_rt_read(const lm_rt_counter *counter)
{
	return atomic_load_explicit(counter, memory_order_relaxed);
}

/* With one writer there is no need for a read-modify-write, which some processors must retry. */
static inline void lm_rt_count(lm_rt_counter *counter, uint64_t amount)
{
	atomic_store_explicit(counter, lm_rt_read(counter) + amount, memory_order_release);
}

/* The slot to fill before adding 1 to `enqueued`. A full queue counts a drop and returns false. */
static inline bool lm_rt_queue_claim(struct lm_rt_queue *queue, uint32_t *ret)
{
	uint64_t next = lm_rt_read(&queue->enqueued);
	if (next == queue->full_at)
		queue->full_at = atomic_load_explicit(&queue->drained, memory_order_acquire) +
				 queue->capacity;
	if (next == queue->full_at) {
		lm_rt_count(&queue->dropped, 1);
		return false;
	}
	*ret = (uint32_t)next & queue->mask;
	return true;
}

/* The slot to read before adding 1 to `drained`. False if the queue is empty. */
static inline bool lm_rt_queue_peek(const struct lm_rt_queue *queue, uint32_t *ret)
{
	uint64_t next = lm_rt_read(&queue->drained);
	*ret = (uint32_t)next & queue->mask;
	return next != atomic_load_explicit(&queue->enqueued, memory_order_acquire);
}

#endif
