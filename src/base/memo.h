/* memo.h - what recent stretches of input turned out to mean.
 *
 * Traces repeat: the same two threads switch, the same section begins. Comparing such bytes with
 * ones already decoded costs a fraction of decoding them. A memo keeps its own copy of the bytes,
 * so the input's pages can be released, and forgets freely. A zeroed struct is empty. One thread
 * at a time.
 */
#ifndef LM_MEMO_H
#define LM_MEMO_H

#include "wire/load.h"

#define LM_MEMO_VALUE_SIZE 32

struct lm_memo_key {
	struct lm_span bytes;
	uint32_t hash;
	uint16_t tag; /* tells apart equal bytes that mean different things */
};

struct lm_memo {
	/* A short key shares a cache line with its value, and a sched_switch as text still fits. */
	struct lm_memo_slot {
		uint32_t hash;
		uint16_t tag, size; /* the size is 0 in a free slot */
		char value[LM_MEMO_VALUE_SIZE];
		char bytes[152];
	} slots[2048];
};

/* Mixes two words with one multiplication. */
LM_ALWAYS_INLINE uint64_t lm_memo_mix(uint64_t a, uint64_t b)
{
	const uint64_t odd = 0x9e3779b97f4a7c15u;
#ifdef __SIZEOF_INT128__
	__extension__ unsigned __int128 product = (unsigned __int128)(a ^ odd) * (b ^ ~odd << 1);
	return (uint64_t)product ^ (uint64_t)(product >> 64);
#else
	uint64_t product = ((a ^ a >> 32) * odd ^ b ^ b >> 32) * odd;
	return product ^ product >> 32;
#endif
}

LM_ALWAYS_INLINE struct lm_memo_key lm_memo_key(uint16_t tag, struct lm_span bytes)
{
	uint64_t hash = bytes.size << 16 | tag, last = 0;
	const char *at = bytes.at, *end = lm_span_end(bytes);
	if (bytes.size >= 8) {
		for (; end - at > 16; at += 16)
			hash = lm_memo_mix(lm_load64(at), lm_load64(at + 8) ^ hash);
		hash ^= lm_load64(LM_MIN(at, end - 8));
		last = lm_load64(end - 8);
	} else if (bytes.size >= 4) {
		last = (uint64_t)lm_load32(at) << 32 | lm_load32(end - 4);
	} else if (bytes.size) {
		last = (uint64_t)(unsigned char)at[0] << 8 | (uint64_t)(unsigned char)end[-1] << 16;
	}
	hash = lm_memo_mix(hash, last);
	return (struct lm_memo_key){ bytes, (uint32_t)(hash ^ hash >> 32), tag };
}

/* The value kept for the key, or NULL. It lasts until another is kept. */
LM_ALWAYS_INLINE const void *lm_memo_get(const struct lm_memo *memo, const struct lm_memo_key *key)
{
	const struct lm_memo_slot *slot = &memo->slots[key->hash % LM_COUNT(memo->slots)];
	if (slot->hash != key->hash || slot->tag != key->tag || !slot->size ||
	    !lm_span_equal((struct lm_span){ slot->bytes, slot->size }, key->bytes))
		return NULL;
	return slot->value;
}

/* Copies out that value, if there is one. `size` is at most LM_MEMO_VALUE_SIZE. */
LM_ALWAYS_INLINE bool lm_memo_find(const struct lm_memo *memo, const struct lm_memo_key *key,
				   void *value, size_t size)
{
	const void *kept = lm_memo_get(memo, key);
	return kept && memcpy(value, kept, size);
}

static inline void lm_memo_keep(struct lm_memo *memo, const struct lm_memo_key *key,
				const void *value, size_t size)
{
	struct lm_memo_slot *slot = &memo->slots[key->hash % LM_COUNT(memo->slots)];
	if (!key->bytes.size || key->bytes.size > sizeof(slot->bytes))
		return;
	slot->hash = key->hash;
	slot->tag = key->tag;
	slot->size = (uint16_t)key->bytes.size;
	memcpy(slot->value, value, size);
	memcpy(slot->bytes, key->bytes.at, key->bytes.size);
}

#endif
