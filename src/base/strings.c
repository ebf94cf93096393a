#include "base/strings.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arena.h"
#include "base/block.h"
#include "base/memo.h"

/* Entries sit in pages that double in size, so that readers need no lock while the pool grows. */
#define FIRST_PAGE_BITS 8
#define PAGES (32 - FIRST_PAGE_BITS)
#define MOST_STRINGS (UINT32_MAX / 2)

struct bucket {
	uint32_t hash;
	lm_str id;
};

struct lm_strings {
	struct lm_span *pages[PAGES];
	pthread_mutex_t lock; /* guards what follows */
	struct lm_arena text;
	struct bucket *buckets;
	size_t bucket_count;
	uint32_t count;
	bool failed;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15u;
	return hash ^ hash >> 32;
}

uint64_t lm_hash_bytes(struct lm_span bytes)
{
	const char *at = bytes.at;
	size_t size = bytes.size;
	uint64_t hash = size, last = 0;
	if (size >= 8) {
		for (size_t i = 0; i + 8 < size; i += 8)
			hash = mix(hash, lm_load64(at + i));
		last = lm_load64(at + size - 8);
	} else if (size >= 4) {
		last = (uint64_t)lm_load32(at) << 32 | lm_load32(at + size - 4);
	} else {
		for (size_t i = 0; i < size; i++)
			last = last << 8 | (unsigned char)at[i];
	}
	return mix(mix(hash, last), size);
}

static unsigned page_of(lm_str id)
{
	return 31u - (unsigned)__builtin_clz(id + (1u << FIRST_PAGE_BITS)) - FIRST_PAGE_BITS;
}

static size_t page_size(unsigned page)
{
	return (size_t)1 << (page + FIRST_PAGE_BITS);
}

static struct lm_span *entry(const struct lm_strings *strings, lm_str id)
{
	unsigned page = page_of(id);
	return &strings->pages[page][id + page_size(0) - page_size(page)];
}

static bool grow_buckets(struct lm_strings *strings)
{
	size_t count = strings->bucket_count ? strings->bucket_count * 2 : 1024;
	struct bucket *buckets = lm_block_grow(NULL, 0, count * sizeof(*buckets));
	if (!buckets)
		return false;
	memset(buckets, 0, count * sizeof(*buckets));
	for (size_t i = 0; i < strings->bucket_count; i++) {
		if (!strings->buckets[i].id)
			continue;
		size_t at = strings->buckets[i].hash & (count - 1);
		while (buckets[at].id)
			at = (at + 1) & (count - 1);
		buckets[at] = strings->buckets[i];
	}
	lm_block_free(strings->buckets, strings->bucket_count * sizeof(*buckets));
	strings->buckets = buckets;
	strings->bucket_count = count;
	return true;
}

static bool ensure_page(struct lm_strings *strings, unsigned page)
{
	if (!strings->pages[page])
		strings->pages[page] =
			lm_block_grow(NULL, 0, page_size(page) * sizeof(struct lm_span));
	return strings->pages[page];
}

struct lm_strings *lm_strings_create(void)
{
	struct lm_strings *strings = calloc(1, sizeof(*strings));
	if (!strings)
		return NULL;
	pthread_mutex_init(&strings->lock, NULL);
	if (!ensure_page(strings, 0) || !grow_buckets(strings)) {
		lm_strings_destroy(strings);
		return NULL;
	}
	strings->pages[0][LM_STR_NULL] = (struct lm_span){ 0 };
	strings->count = 1;
	return strings;
}

void lm_strings_destroy(struct lm_strings *strings)
{
	if (!strings)
		return;
	for (unsigned page = 0; page < PAGES; page++)
		lm_block_free(strings->pages[page], page_size(page) * sizeof(struct lm_span));
	lm_block_free(strings->buckets, strings->bucket_count * sizeof(*strings->buckets));
	lm_arena_deinit(&strings->text);
	pthread_mutex_destroy(&strings->lock);
	free(strings);
}

static struct bucket *bucket_for(const struct lm_strings *strings, struct lm_span text,
				 uint32_t hash)
{
	size_t mask = strings->bucket_count - 1;
	for (size_t i = hash & mask;; i = (i + 1) & mask) {
		struct bucket *bucket = &strings->buckets[i];
		if (!bucket->id ||
		    (bucket->hash == hash && lm_span_equal(*entry(strings, bucket->id), text)))
			return bucket;
	}
}

static lm_str add(struct lm_strings *strings, struct lm_span text, uint32_t hash)
{
	lm_str id = strings->count;
	const char *copy = NULL;
	if (id < MOST_STRINGS && ensure_page(strings, page_of(id)) &&
	    ((size_t)id * 2 < strings->bucket_count || grow_buckets(strings)))
		copy = lm_arena_copy(&strings->text, text);
	if (!copy) {
		strings->failed = true;
		return LM_STR_NULL;
	}
	*entry(strings, id) = (struct lm_span){ copy, text.size };
	*bucket_for(strings, text, hash) = (struct bucket){ hash, id };
	return strings->count++;
}

lm_str lm_intern(struct lm_strings *strings, struct lm_span text)
{
	if (!text.at)
		return LM_STR_NULL;
	uint32_t hash = (uint32_t)lm_hash_bytes(text);
	pthread_mutex_lock(&strings->lock);
	lm_str id = bucket_for(strings, text, hash)->id;
	if (!id)
		id = add(strings, text, hash);
	pthread_mutex_unlock(&strings->lock);
	return id;
}

lm_str lm_intern_text(struct lm_strings *strings, const char *text)
{
	return lm_intern(strings, lm_span_of(text));
}

lm_str lm_intern_printf(struct lm_strings *strings, const char *format, ...)
{
	char small[256];
	va_list args;
	va_start(args, format);
	int size = vsnprintf(small, sizeof(small), format, args);
	va_end(args);
	if (size >= 0 && (size_t)size < sizeof(small))
		return lm_intern(strings, (struct lm_span){ small, (size_t)size });

	char *large;
	va_start(args, format);
	size = vasprintf(&large, format, args);
	va_end(args);
	if (size < 0) {
		pthread_mutex_lock(&strings->lock);
		strings->failed = true;
		pthread_mutex_unlock(&strings->lock);
		return LM_STR_NULL;
	}
	lm_str id = lm_intern(strings, (struct lm_span){ large, (size_t)size });
	free(large);
	return id;
}

lm_str lm_strings_find(struct lm_strings *strings, struct lm_span text)
{
	if (!text.at)
		return LM_STR_NULL;
	pthread_mutex_lock(&strings->lock);
	lm_str id = bucket_for(strings, text, (uint32_t)lm_hash_bytes(text))->id;
	pthread_mutex_unlock(&strings->lock);
	return id;
}

struct lm_span lm_str_span(const struct lm_strings *strings, lm_str id)
{
	return *entry(strings, id);
}

const char *lm_str_text(const struct lm_strings *strings, lm_str id)
{
	return entry(strings, id)->at;
}

uint32_t lm_strings_count(struct lm_strings *strings)
{
	pthread_mutex_lock(&strings->lock);
	uint32_t count = strings->count;
	pthread_mutex_unlock(&strings->lock);
	return count;
}

bool lm_strings_failed(struct lm_strings *strings)
{
	pthread_mutex_lock(&strings->lock);
	bool failed = strings->failed;
	pthread_mutex_unlock(&strings->lock);
	return failed;
}

void lm_interner_init(struct lm_interner *interner, struct lm_strings *strings)
{
	memset(interner, 0, sizeof(*interner));
	interner->strings = strings;
}

lm_str lm_interner_get(struct lm_interner *interner, struct lm_span text)
{
	if (!text.at)
		return LM_STR_NULL;
	const char *end = lm_span_end(text);
	bool is_short = text.size <= 2 * sizeof(uint64_t);
	uint64_t first = 0, last = 0;
	if (!is_short) {
		first = lm_memo_key(0, text).hash;
	} else if (text.size >= 8) {
		first = lm_load64(text.at);
		last = lm_load64(end - 8);
	} else if (text.size >= 4) {
		first = (uint64_t)lm_load32(text.at) << 32 | lm_load32(end - 4);
	} else if (text.size) {
		const unsigned char *at = (const unsigned char *)text.at;
		first = (uint64_t)at[0] << 16 | (uint64_t)at[text.size / 2] << 8 |
			at[text.size - 1];
	}
	uint64_t hash = mix(mix(text.size, first), last) >> 32;

	/* A text may be in either of two neighbours. The one added last is in the first. */
	struct lm_interner_slot *slots =
		&interner->slots[hash % (LM_COUNT(interner->slots) / 2) * 2];
	for (const struct lm_interner_slot *slot = slots; slot < slots + 2; slot++)
		if (slot->first == first && slot->size == text.size && slot->id &&
		    (is_short ? slot->last == last : memcmp(slot->at, text.at, text.size) == 0))
			return slot->id;

	lm_str id = lm_intern(interner->strings, text);
	if (text.size > UINT32_MAX)
		return id;
	slots[1] = slots[0];
	slots[0] = (struct lm_interner_slot){ first, { last }, (uint32_t)text.size, id };
	if (!is_short)
		slots[0].at = lm_str_text(interner->strings, id);
	return id;
}
