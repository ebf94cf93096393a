/* page_trace.h - a trace and its episodes, made of the page's columns.
 *
 * This folder is compiled to WebAssembly, with the parts of src/ that explain an episode, and
 * viewer/trace/why.js calls it. Times are the page's. When memory runs out it traps.
 */
#ifndef LM_PAGE_TRACE_H
#define LM_PAGE_TRACE_H

#include "analysis/why/episodes.h"
#include "render/document.h"

#ifdef __wasm__
#define LM_FROM_PAGE(name) __attribute__((import_module("page"), import_name(#name)))
#define LM_TO_PAGE(name) __attribute__((export_name(#name)))
#else
#define LM_FROM_PAGE(name)
#define LM_TO_PAGE(name)
#endif

struct lm_page_trace {
	struct lm_subject subject;
	struct lm_why why;
	struct lm_episodes episodes; /* those that `why` lists, then every frame */
	const double *places;	     /* see lm_page_places */
	size_t place_count;
	struct lm_map first_places; /* by name */
	bool is_android;
};

extern struct lm_page_trace lm_page_trace;

/* Appends the places of a slice's name, or an origin's path, that have a role. It may be NULL. */
void lm_page_places(const char *name, const char *role, json_t *places);

/* Frees all JSON values at once. */
void lm_page_json_reset(void);

static inline void lm_need(bool is_done)
{
	if (!is_done)
		__builtin_trap();
}

static inline void *lm_needed(void *memory)
{
	lm_need(memory);
	return memory;
}

#endif
