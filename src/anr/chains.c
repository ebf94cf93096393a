#include "anr/chains.h"

#include "base/places.h"
#include "base/strings.h"

/* The chain of a thread or lock on the path that is being followed. */
#define ON_PATH (LM_NONE - 1)

struct chain_builder {
	struct lm_chains *chains;
	const struct lm_dump *dump;
	uint32_t main;
	struct lm_map by_tid;	/* (tid, 0) to the thread */
	struct lm_map owners;	/* (address, 0) to the first thread that locked it */
	struct lm_map depths;	/* (address, thread) to its outermost note's depth */
	struct lm_map noted;	/* (address, holder's tid) to the lock */
	struct lm_map inferred; /* (hash of a symbol, line) to the lock */
	LM_VEC(uint32_t) path;	/* of locks */
};

static bool put_first(struct lm_map *map, uint64_t key, uint32_t value)
{
	return lm_map_get(map, key, 0) != LM_NONE || lm_map_put(map, key, 0, value);
}

static bool index_thread(struct chain_builder *builder, uint32_t place)
{
	const struct lm_dump_thread *thread = &builder->dump->threads.items[place];
	bool has_room = thread->tid == LM_NO_ID ||
			put_first(&builder->by_tid, (uint64_t)thread->tid, place);
	lm_vec_for_each(const struct lm_held_lock, held, &thread->held)
		has_room =
			has_room && put_first(&builder->owners, held->address, place) &&
			lm_map_put(&builder->depths, held->address, place, (uint32_t)held->depth);
	return has_room && lm_vec_append(&builder->chains->members,
					 (struct lm_chain_member){ LM_NONE, LM_NONE });
}

static bool join_lock(struct lm_chains *chains, struct lm_map *groups, uint64_t a, uint64_t b,
		      struct lm_lock if_new, uint32_t waiter)
{
	uint32_t lock = lm_vec_place(groups, a, b, &chains->locks, if_new);
	if (lock == LM_NONE)
		return false;
	chains->members.items[waiter].lock = lock;
	return lm_vec_append(&chains->locks.items[lock].waiters, waiter);
}

static bool add_noted_waiter(struct chain_builder *builder, uint32_t waiter)
{
	const struct lm_dump_thread *threads = builder->dump->threads.items;
	const struct lm_lock_note *note = &threads[waiter].wanted;
	if (!note->verb)
		return true;
	uint32_t holder = note->holder == LM_NO_ID
				  ? lm_map_get(&builder->owners, note->address, 0)
				  : lm_map_get(&builder->by_tid, (uint64_t)note->holder, 0);
	/* Threads are dumped one by one, so a waiter may have won the lock meanwhile. */
	holder = holder == waiter ? LM_NONE : holder;
	if (holder != LM_NONE)
		builder->chains->members.items[holder].is_holder = true;
	uint32_t depth = lm_map_get(&builder->depths, note->address, holder);
	/* With neither an address nor a holder, nothing says that two want the same. */
	uint64_t key = holder != LM_NONE	  ? lm_pair(1, holder)
		       : note->holder != LM_NO_ID ? lm_pair(2, (uint32_t)note->holder)
						  : lm_pair(3, note->address ? 0 : waiter);
	struct lm_lock lock = { .holder = holder,
				.depth = depth == LM_NONE ? 0 : depth,
				.chain = LM_NONE };
	return join_lock(builder->chains, &builder->noted, note->address, key, lock, waiter);
}

/* A blocked holder without a note is left to be the root of its chain. */
static bool add_inferred_waiter(struct chain_builder *builder, uint32_t waiter)
{
	const struct lm_dump_thread *thread = &builder->dump->threads.items[waiter];
	if (thread->wanted.verb || !thread->is_blocked ||
	    builder->chains->members.items[waiter].is_holder)
		return true;
	uint64_t hash = 0, line = waiter;
	lm_vec_for_each(const struct lm_dump_frame, frame, &thread->frames) {
		if (!frame->java.symbol)
			continue;
		hash = lm_hash_bytes(lm_span_of(frame->java.symbol));
		line = (uint64_t)frame->java.line;
		break;
	}
	struct lm_lock lock = { .holder = LM_NONE, .chain = LM_NONE };
	return join_lock(builder->chains, &builder->inferred, hash, line, lock, waiter);
}

/* Marks the way from a waiter, and returns the thread where it ends or meets a known way. LM_NONE
 * if the holder is unknown. Room for the path was reserved. */
static uint32_t walk(struct chain_builder *builder, uint32_t thread)
{
	struct lm_chains *chains = builder->chains;
	builder->path.count = 0;
	while (thread != LM_NONE && chains->members.items[thread].lock != LM_NONE) {
		uint32_t place = chains->members.items[thread].lock;
		struct lm_lock *lock = &chains->locks.items[place];
		if (lock->chain != LM_NONE)
			break;
		lock->chain = ON_PATH;
		builder->path.items[builder->path.count++] = place;
		thread = lock->holder;
	}
	return thread;
}

static bool mark_cycle(struct lm_chains *chains, struct lm_chain *chain, uint32_t lock)
{
	uint32_t thread = chains->locks.items[lock].holder;
	for (struct lm_chain_member *member;
	     !(member = &chains->members.items[thread])->is_deadlocked;
	     thread = chains->locks.items[member->lock].holder) {
		member->is_deadlocked = true;
		if (!lm_vec_append(&chain->cycle, thread))
			return false;
	}
	return true;
}

/* The chain that a way ending at this thread belongs to. LM_NONE when out of memory. */
static uint32_t chain_ending_at(struct lm_chains *chains, uint32_t end)
{
	struct lm_chain_member *member = end == LM_NONE ? NULL : &chains->members.items[end];
	uint32_t lock = member ? member->lock : LM_NONE;
	uint32_t known = lock != LM_NONE ? chains->locks.items[lock].chain
			 : member	 ? member->chain
					 : LM_NONE;
	if (known < ON_PATH)
		return known;
	uint32_t place = (uint32_t)chains->chains.count;
	struct lm_chain *chain = lm_vec_push(&chains->chains);
	if (!chain || (known == ON_PATH && !mark_cycle(chains, chain, lock)))
		return LM_NONE;
	chain->root = known == ON_PATH ? LM_NONE : end;
	if (member)
		member->chain = place;
	return place;
}

static bool follow(struct chain_builder *builder, uint32_t waiter)
{
	struct lm_chains *chains = builder->chains;
	if (chains->members.items[waiter].lock == LM_NONE)
		return true;
	uint32_t place = chain_ending_at(chains, walk(builder, waiter));
	if (place == LM_NONE)
		return false;
	struct lm_chain *chain = &chains->chains.items[place];
	chains->members.items[waiter].chain = place;
	chain->blocks_main |= waiter == builder->main;
	chain->is_inferred = !builder->dump->threads.items[waiter].wanted.verb;
	lm_vec_for_each(const uint32_t, lock, &builder->path) {
		chains->locks.items[*lock].chain = place;
		if (!lm_vec_append(&chain->locks, *lock))
			return false;
	}
	return true;
}

/* The main thread comes first, and so leads each list that it is in. */
static bool for_each_thread(struct chain_builder *builder,
			    bool (*visit)(struct chain_builder *, uint32_t))
{
	bool has_room = builder->main == LM_NONE || visit(builder, builder->main);
	for (uint32_t thread = 0; thread < builder->dump->threads.count && has_room; thread++)
		has_room = thread == builder->main || visit(builder, thread);
	return has_room;
}

bool lm_chains_init(struct lm_chains *chains, const struct lm_dump *dump)
{
	*chains = (struct lm_chains){ 0 };
	const struct lm_dump_thread *main = lm_dump_main(dump);
	struct chain_builder builder = { chains, dump,
					 main ? (uint32_t)(main - dump->threads.items) : LM_NONE };
	bool has_room = lm_vec_reserve(&builder.path, dump->threads.count);
	for (uint32_t thread = 0; thread < dump->threads.count && has_room; thread++)
		has_room = index_thread(&builder, thread);
	has_room = has_room && for_each_thread(&builder, add_noted_waiter) &&
		   for_each_thread(&builder, add_inferred_waiter) &&
		   for_each_thread(&builder, follow);
	lm_map_deinit(&builder.by_tid);
	lm_map_deinit(&builder.owners);
	lm_map_deinit(&builder.depths);
	lm_map_deinit(&builder.noted);
	lm_map_deinit(&builder.inferred);
	lm_vec_deinit(&builder.path);
	return has_room;
}

void lm_chains_deinit(struct lm_chains *chains)
{
	lm_vec_for_each(struct lm_chain, chain, &chains->chains) {
		lm_vec_deinit(&chain->locks);
		lm_vec_deinit(&chain->cycle);
	}
	lm_vec_for_each(struct lm_lock, lock, &chains->locks)
		lm_vec_deinit(&lock->waiters);
	lm_vec_deinit(&chains->chains);
	lm_vec_deinit(&chains->locks);
	lm_vec_deinit(&chains->members);
}
