#include "ring.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "clock.h"
#include "emit.h"
#include "record.h"
#include "wire/heap.h"

/* Room for an end to every open slice, and for the padding between them. */
#define RESERVE_WORDS (LM_DEEPEST * LM_BRIEF_WORDS + LM_CHUNK_WORDS)
#define FIRST_WAIT (LM_MILLISECOND / 10)
#define LONGEST_WAIT (2 * LM_MILLISECOND)
#define PATIENCE (3000 * LM_MILLISECOND)
#define SNAPSHOT_TRIES 4
/* On a 32-bit machine, the remains of a few hundred rings would leave the program only gaps. */
#define ADDRESSES_PER_BYTE 4

lm_bell lm_rings_bell;
_Atomic uint64_t lm_rings_progress = 1;

static atomic_size_t configured_words;
static atomic_bool configured_overwrites;
static _Atomic(struct lm_ring *) newest;
static _Atomic uint64_t strays;
/* Those of further threads are not given back when a plug-in is unloaded. */
static _Atomic(struct lm_ring *) held[4096];

void lm_rings_configure(unsigned kb, bool overwrites)
{
	size_t rounded = LM_SMALLEST_RING_KB;
	while (rounded < kb)
		rounded *= 2;
	configured_words = rounded * 1024 / sizeof(uint64_t);
	configured_overwrites = overwrites;
}

struct lm_ring *lm_rings_take_new(void)
{
	struct lm_ring *reversed = NULL;
	for (struct lm_ring *ring = atomic_exchange(&newest, NULL), *next; ring; ring = next) {
		lm_note_receiving(ring);
		next = ring->next;
		ring->next = reversed;
		reversed = ring;
	}
	return reversed;
}

void lm_rings_count_stray(void)
{
	atomic_fetch_add_explicit(&strays, 1, memory_order_relaxed);
}

uint64_t lm_rings_take_strays(void)
{
	return atomic_exchange(&strays, 0);
}

static size_t mapped_size(uint64_t words)
{
	return sizeof(struct lm_ring) + (size_t)words * sizeof(uint64_t);
}

static void note_held(struct lm_ring *ring)
{
	for (ring->place = 0; ring->place < LM_COUNT(held); ring->place++) {
		struct lm_ring *none = NULL;
		if (!held[ring->place] &&
		    atomic_compare_exchange_strong(&held[ring->place], &none, ring))
			return;
	}
}

struct lm_ring *lm_ring_create(uint32_t epoch)
{
	size_t words = configured_words;
	struct lm_ring *ring = mmap(NULL, mapped_size(words), PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (ring == MAP_FAILED)
		return NULL;
	/* A huge page would be a long stall, and much memory for a thread with few events. */
	madvise(ring, mapped_size(words), MADV_NOHUGEPAGE);
	ring->mask = words - 1;
	ring->epoch = epoch;
	ring->overwrites = configured_overwrites;
	ring->tid = lm_own_tid();
	prctl(PR_GET_NAME, ring->first_name);
	ring->mapped = mapped_size(words);
	ring->holders = 2;
	note_held(ring);
	lm_note_publishing(ring);
	struct lm_ring *next = newest;
	do
		ring->next = next;
	while (!atomic_compare_exchange_weak(&newest, &next, ring));
	return ring;
}

void lm_ring_release(struct lm_ring *ring)
{
	if (ring && atomic_fetch_sub(&ring->holders, 1) == 1)
		munmap(ring, ring->mapped);
}

void lm_ring_leave(struct lm_ring *ring)
{
	if (ring->place < LM_COUNT(held))
		held[ring->place] = NULL;
	lm_ring_release(ring);
}

void lm_rings_leave_all(void)
{
	for (size_t i = 0; i < LM_COUNT(held); i++)
		lm_ring_release(held[i]);
	/* A thread's first event may have met the end of the last capture. */
	for (struct lm_ring *ring = lm_rings_take_new(), *next; ring; ring = next) {
		next = ring->next;
		lm_ring_release(ring);
	}
}

static size_t whole_pages(size_t size)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	return (size + page - 1) / page * page;
}

static size_t used_size(const struct lm_ring *ring)
{
	uint64_t head = ring->head;
	return whole_pages(mapped_size(LM_MIN(head, ring->mask + 1)));
}

void lm_ring_note_exit(struct lm_ring *ring)
{
	prctl(PR_GET_NAME, ring->last_name);
	size_t kept = used_size(ring);
	if (kept < ring->mapped && !atomic_exchange(&ring->is_cut, true) &&
	    munmap((char *)ring + kept, ring->mapped - kept) == 0)
		ring->mapped = kept;
	ring->has_exited = true;
}

void lm_ring_shrink(struct lm_ring *ring)
{
	size_t kept = whole_pages(sizeof(*ring));
	if (!atomic_exchange(&ring->is_cut, true) && kept < ring->mapped)
		madvise((char *)ring + kept, ring->mapped - kept, MADV_DONTNEED);
}

uint64_t lm_ring_bytes(const struct lm_ring *ring)
{
	size_t used = used_size(ring);
	size_t least = sizeof(void *) > 4 ? 0 : mapped_size(ring->mask + 1) / ADDRESSES_PER_BYTE;
	return LM_MAX(used, least);
}

static uint64_t chunk_end(uint64_t position)
{
	return (position / LM_CHUNK_WORDS + 1) * LM_CHUNK_WORDS;
}

static uint64_t used_up_to(const struct lm_ring *ring, uint64_t end)
{
	return end - atomic_load_explicit(&ring->tail, memory_order_acquire);
}

static bool has_room(const struct lm_ring *ring, uint64_t end)
{
	return used_up_to(ring, end) + RESERVE_WORDS <= ring->mask + 1;
}

/* The reader may itself be waiting for this thread, which could be the one to empty its pipe.
 * Pauses are added up, because a clock would run on while the process is stopped. */
static void wait_for_room(struct lm_ring *ring, uint64_t end)
{
	int kept = errno;
	if (used_up_to(ring, end) > ring->mask / 4)
		lm_bell_ring(&lm_rings_bell);
	for (int64_t pause = FIRST_WAIT, waited = 0;
	     !has_room(ring, end) && lm_epoch() == ring->epoch && !ring->is_abandoned &&
	     lm_rings_progress != ring->stalled_at;
	     pause = LM_MIN(2 * pause, LONGEST_WAIT)) {
		uint64_t progress = lm_rings_progress;
		lm_bell_ring(&lm_rings_bell);
		lm_sleep(pause);
		waited = progress == lm_rings_progress ? waited + pause : 0;
		if (waited > PATIENCE)
			ring->stalled_at = progress;
	}
	errno = kept;
}

bool lm_ring_make_room(struct lm_ring *ring, size_t words, enum lm_urgency urgency)
{
	uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
	uint64_t start = head + words <= chunk_end(head) ? head : chunk_end(head);
	uint64_t end = chunk_end(start);
	if (ring->overwrites) {
		/* An exchange, so that no store into the chunk can come before it. */
		atomic_exchange_explicit(&ring->claimed, end, memory_order_acq_rel);
		ring->limit = end;
	} else {
		if (urgency == LM_MUST_WAIT)
			wait_for_room(ring, end);
		if (has_room(ring, end))
			ring->limit = end;
		else if (urgency != LM_USE_RESERVE)
			return false;
	}
	if (start != head) {
		lm_store_word(&ring->words[head & ring->mask], LM_RECORD_PADDING);
		atomic_store_explicit(&ring->head, start, memory_order_release);
	}
	return true;
}

/* An addition, so that no load from the ring can come after it. */
static uint64_t oldest_intact(struct lm_ring *ring)
{
	uint64_t claimed = atomic_fetch_add_explicit(&ring->claimed, 0, memory_order_acq_rel);
	return claimed > ring->mask ? claimed - ring->mask - 1 : 0;
}

bool lm_ring_copy(struct lm_ring *ring, uint64_t first, size_t count, uint64_t *ret)
{
	for (size_t i = 0; i < count; i++)
		ret[i] = __atomic_load_n(&ring->words[(first + i) & ring->mask], __ATOMIC_RELAXED);
	return oldest_intact(ring) <= first;
}

bool lm_ring_snapshot(struct lm_ring *ring, struct lm_snapshot *ret)
{
	if (ring->has_exited) {
		*ret = (struct lm_snapshot){ ring->words, oldest_intact(ring), ring->head };
		return true;
	}
	/* A reader that was preempted while it copied has little left, and tries again. */
	for (int tries = 1;; tries++) {
		uint64_t end = atomic_load_explicit(&ring->head, memory_order_acquire);
		uint64_t *words =
			lm_realloc(NULL, (size_t)(LM_MIN(end, ring->mask) + 1) * sizeof(*words));
		if (!words)
			return false;
		for (uint64_t at = oldest_intact(ring); at < end; at++)
			words[at & ring->mask] =
				__atomic_load_n(&ring->words[at & ring->mask], __ATOMIC_RELAXED);
		uint64_t first = oldest_intact(ring);
		*ret = (struct lm_snapshot){ words, LM_MIN(first, end), end };
		if (first + ring->mask / 2 < end || !first || tries == SNAPSHOT_TRIES)
			return true;
		lm_free(words);
	}
}

void lm_ring_free_snapshot(const struct lm_ring *ring, const uint64_t *words)
{
	if (words != ring->words)
		lm_free((void *)words);
}
