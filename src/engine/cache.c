/* cache.c - traces that stay loaded, within a budget, for as long as their files do not change. */
#include <stdlib.h>

#include "base/file.h"
#include "engine/loaded.h"

/* What a trace takes, with its indexes: for each event, and for each distinct string. Mapped bytes
 * do not count, since the system can drop them. */
#define BYTES_PER_EVENT 96
#define BYTES_PER_STRING 64
#define BYTES_PER_TRACE ((size_t)2 << 20)

struct lm_cache {
	size_t budget;
	LM_VEC(struct lm_loaded *) entries; /* the latest last */
	struct lm_checkout *checkout;
};

struct lm_cache *lm_cache_create(size_t budget)
{
	struct lm_cache *cache = calloc(1, sizeof(*cache));
	if (cache)
		cache->budget = budget;
	return cache;
}

void lm_cache_destroy(struct lm_cache *cache)
{
	if (!cache)
		return;
	lm_vec_for_each(struct lm_loaded *, entry, &cache->entries)
		lm_loaded_close(*entry);
	lm_vec_deinit(&cache->entries);
	lm_checkout_destroy(cache->checkout);
	free(cache);
}

void lm_cache_lend_checkout(struct lm_cache *cache, struct lm_lazy_checkout *lazy)
{
	lazy->is_kept = true;
	lazy->earlier = cache->checkout;
	cache->checkout = NULL;
}

void lm_cache_take_checkout(struct lm_cache *cache, struct lm_lazy_checkout *lazy, bool is_whole)
{
	struct lm_checkout **best = is_whole && lazy->checkout ? &lazy->checkout : &lazy->earlier;
	cache->checkout = *best;
	*best = NULL;
}

static struct lm_loaded *take(struct lm_cache *cache, size_t at)
{
	struct lm_loaded **entries = cache->entries.items, *entry = entries[at];
	memmove(&entries[at], &entries[at + 1],
		(--cache->entries.count - at) * sizeof(struct lm_loaded *));
	return entry;
}

/* A program can set a file's modification time back, but not its time of change. */
static bool is_unchanged(const char *path, const struct stat *was)
{
	struct stat is;
	return stat(path, &is) == 0 && lm_is_same_file(&is, was) && is.st_size == was->st_size &&
	       is.st_ctim.tv_sec == was->st_ctim.tv_sec &&
	       is.st_ctim.tv_nsec == was->st_ctim.tv_nsec;
}

struct lm_loaded *lm_cache_find(struct lm_cache *cache, const char *path,
				const struct lm_read_options *options)
{
	for (size_t at = 0; at < cache->entries.count; at++) {
		if (strcmp(cache->entries.items[at]->path, path) != 0)
			continue;
		struct lm_loaded *loaded = take(cache, at);
		if (is_unchanged(path, &loaded->file) && lm_reading_is(&loaded->reading, options) &&
		    loaded->name_stamp == lm_reading_stamp(options))
			return cache->entries.items[cache->entries.count++] = loaded;
		lm_loaded_close(loaded);
		break;
	}
	return NULL;
}

static size_t estimate_size(const struct lm_trace *trace)
{
	uint64_t events = 0;
	for (size_t kind = 0; kind < LM_EVENT_KINDS; kind++)
		events += trace->event_counts[kind];
	return BYTES_PER_TRACE + (size_t)events * BYTES_PER_EVENT +
	       (size_t)lm_strings_count(trace->strings) * BYTES_PER_STRING;
}

void lm_cache_add(struct lm_cache *cache, struct lm_loaded *loaded)
{
	if (!S_ISREG(loaded->file.st_mode) || !lm_vec_append(&cache->entries, loaded))
		return;
	loaded->holders++;

	size_t total = 0, at = cache->entries.count;
	while (at--) {
		total += estimate_size(cache->entries.items[at]->trace);
		if (total > cache->budget && cache->entries.items[at] != loaded)
			lm_loaded_close(take(cache, at));
	}
}
