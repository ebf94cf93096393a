/* loaded.h - a trace in memory, with what has been computed from it. */
#ifndef LM_ENGINE_LOADED_H
#define LM_ENGINE_LOADED_H

#include <sys/stat.h>

#include "analysis/why/causes.h"
#include "engine/engine.h"
#include "engine/reading.h"
#include "source/checkout.h"

struct lm_loaded {
	size_t holders;
	const char *path;
	struct stat file;	   /* before it was read; zeroed for standard input */
	uint64_t name_stamp;	   /* lm_reading_stamp(), then */
	struct lm_reading reading; /* with copies of its text */
	struct lm_trace *trace;

	/* For the settings that were given last; `asked` has the part of them that matters. */
	struct lm_subject subject;
	struct lm_why why;
	struct lm_settings asked;

	/* Apart from the subject's, so that no table a user makes can change an analysis. */
	struct lm_sql *sql;
	struct lm_rt_views *views;
	struct lm_why_tables *why_tables;
	struct lm_arena arena;
};

/* The request's own trace, the cache's, or a new one. Tells the thread's host what it has lost. */
int lm_loaded_get(const struct lm_engine_request *request, const char *path,
		  const struct lm_read_options *options, struct lm_error *err,
		  struct lm_loaded **ret);

/* A trace with no events, whose SQL has every table. */
int lm_loaded_open_empty(struct lm_error *err, struct lm_loaded **ret);

/* These stay until the trace is asked for another process. */
int lm_loaded_subject(struct lm_loaded *loaded, const struct lm_settings *settings,
		      struct lm_error *err, const struct lm_subject **ret);
int lm_loaded_why(struct lm_loaded *loaded, const struct lm_settings *settings,
		  struct lm_error *err, struct lm_why **ret);

/* Drops them both, which a lack of memory or a cancellation may have left half done. */
void lm_loaded_forget(struct lm_loaded *loaded);

/* The cache's own: a trace that is still what `path` holds, or NULL; and keeping a new one. */
struct lm_loaded *lm_cache_find(struct lm_cache *cache, const char *path,
				const struct lm_read_options *options);
void lm_cache_add(struct lm_cache *cache, struct lm_loaded *loaded);

/* It keeps the index of one checkout too, which each request borrows and gives back. One that a
 * failed request made may lack files. */
void lm_cache_lend_checkout(struct lm_cache *cache, struct lm_lazy_checkout *lazy);
void lm_cache_take_checkout(struct lm_cache *cache, struct lm_lazy_checkout *lazy, bool is_whole);

#endif
