/* chains.h - who waits for whom.
 *
 * A thread waits for one monitor at most, and a monitor has one holder. Following that from any
 * waiter ends at a root that waits for no monitor, in a cycle, or at a holder that the dump lacks.
 * All that ends in the same place is one chain, so each thread is in one chain at most.
 * Threads are places in the dump's list, or LM_NONE.
 */
#ifndef LM_ANR_CHAINS_H
#define LM_ANR_CHAINS_H

#include "anr/dump.h"
#include "base/map.h"

/* The threads that want one monitor from one holder. The first of them has the note on it. */
struct lm_lock {
	LM_VEC(uint32_t) waiters;
	uint32_t holder;
	size_t depth; /* as in lm_held_lock; 0 if the holder has no note on it */
	uint32_t chain;
};

struct lm_chain {
	LM_VEC(uint32_t) locks; /* first those from its first waiter to its end, in that order */
	uint32_t root;
	LM_VEC(uint32_t) cycle; /* each waits for the next */
	bool blocks_main;
	bool is_inferred; /* blocked threads without notes, which stand at the same frame */
};

struct lm_chain_member {
	uint32_t chain; /* LM_NONE if it is in none */
	uint32_t lock;	/* that it wants, or LM_NONE */
	bool is_holder, is_deadlocked;
};

struct lm_chains {
	LM_VEC(struct lm_chain) chains; /* the one that blocks the main thread is first */
	LM_VEC(struct lm_lock) locks;
	LM_VEC(struct lm_chain_member) members; /* by thread */
};

/* False when out of memory. Call deinit whatever the result. */
bool lm_chains_init(struct lm_chains *chains, const struct lm_dump *dump);

/* Accepts a zeroed struct. */
void lm_chains_deinit(struct lm_chains *chains);

#endif
