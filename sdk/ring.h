/* ring.h - the memory into which one thread records.
 *
 * Positions count words and only grow. The ring is made of chunks, and no record crosses the edge
 * of one, so that reading can start at any edge. The thread writes a record and then publishes
 * `head`.
 *
 * In stream mode the reader publishes `tail`, and the last free chunks are kept for ends: a slice
 * is dropped whole or written whole, and the others keep their nesting and their lengths.
 *
 * In flight mode the thread never looks at the reader. It publishes `claimed` before it reuses a
 * chunk; a reader copies first, and then discards whatever was claimed meanwhile.
 *
 * The thread and the capture each hold a ring, and the last to let go unmaps it, so a capture can
 * stop while threads are writing. A thread that exits gives back the part that it never reached.
 */
#ifndef LM_SDK_RING_H
#define LM_SDK_RING_H

#include <stdalign.h>

#include "system.h"

#define LM_CHUNK_WORDS 512
#define LM_SMALLEST_RING_KB 32u
/* Readers take no deeper slices. */
#define LM_DEEPEST 512
#define LM_NAME_SIZE 16

struct lm_ring {
	/* Written by the thread. */
	_Atomic uint64_t head;
	uint64_t limit; /* records up to here need no look at chunks or the reader */
	uint64_t mask;
	uint64_t stalled_at; /* lm_rings_progress when a wait was last given up */
	uint32_t epoch;
	uint32_t depth;
	bool is_kept[LM_DEEPEST]; /* whether the begin at each depth was written */
	_Atomic uint64_t claimed, dropped;
	atomic_bool has_past_times; /* it gave events earlier times than that of the call */
	atomic_bool has_exited;
	char first_name[LM_NAME_SIZE], last_name[LM_NAME_SIZE]; /* the last once it has exited */
	int32_t tid;
	bool overwrites;
	unsigned char exit_rounds; /* of key destructors that the thread has been through */
	uint32_t place;		   /* among the rings that threads hold */
	atomic_size_t mapped;

	/* Written by the reader. */
	alignas(128) _Atomic uint64_t tail;
	atomic_int holders;
	atomic_bool is_cut;	  /* by the thread or the capture, whichever came first */
	atomic_bool is_abandoned; /* nothing reads it, so there is no use in waiting */
	struct lm_ring *next;

	alignas(128) uint64_t words[];
};

/* Rung when a thread that will wait for room has little left. */
extern lm_bell lm_rings_bell;

/* The reader adds to this as it writes, so that a thread can tell a long queue from a standstill.
 */
extern _Atomic uint64_t lm_rings_progress;

/* Sets the shape of the next capture's rings. The size is rounded up to a power of two. */
void lm_rings_configure(unsigned kb, bool overwrites);

/* The rings created since the last call, oldest first and linked by `next`, for the caller to
 * hold. Some may be of an earlier epoch. */
struct lm_ring *lm_rings_take_new(void);

/* Events that were lost with no ring to count them in. Taking them resets the count. */
void lm_rings_count_stray(void);
uint64_t lm_rings_take_strays(void);

/* For the calling thread, which holds it. NULL when out of memory. Safe in a signal handler. */
struct lm_ring *lm_ring_create(uint32_t epoch);

/* The capture lets go, or the thread does. */
void lm_ring_release(struct lm_ring *ring);
void lm_ring_leave(struct lm_ring *ring);

/* Lets go for every thread. None may run the library's code again. */
void lm_rings_leave_all(void);

/* The thread's last word. */
void lm_ring_note_exit(struct lm_ring *ring);

/* Gives the pages back. A thread that is still writing gets fresh ones. */
void lm_ring_shrink(struct lm_ring *ring);

/* The memory that it takes, or where addresses run out first, a share of those. */
uint64_t lm_ring_bytes(const struct lm_ring *ring);

/* What to do if a streamed ring is full. */
enum lm_urgency {
	LM_MAY_DROP,
	LM_MUST_WAIT,
	LM_USE_RESERVE,
};

/* For when a record would pass `limit`. Moves `head` to where `words` fit, or returns false. */
bool lm_ring_make_room(struct lm_ring *ring, size_t words, enum lm_urgency urgency);

/* Copies words of one chunk of a flight ring. False if they have been overwritten. */
bool lm_ring_copy(struct lm_ring *ring, uint64_t first, size_t count, uint64_t *ret);

/* What a flight ring held at one moment. `words` has the ring's layout; it is the ring's own if the
 * thread has exited. */
struct lm_snapshot {
	const uint64_t *words;
	uint64_t first, end;
};

/* False when out of memory. */
bool lm_ring_snapshot(struct lm_ring *ring, struct lm_snapshot *ret);
void lm_ring_free_snapshot(const struct lm_ring *ring, const uint64_t *words);

#endif
