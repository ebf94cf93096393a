/* anr.h - an ANR's thread dump, explained: its lock chains, its main thread, and the other threads
 * that were at work, with their frames retraced and placed in the checkout.
 */
#ifndef LM_ANR_H
#define LM_ANR_H

#include "anr/chains.h"
#include "anr/thread_stack.h"

struct lm_monitor {
	const char *class_name;			   /* the real one; NULL if the dump names none */
	const char *guess;			   /* for one that is still minified; may be NULL */
	const struct lm_anr_stack_entry *taken_at; /* in its holder's stack; may be NULL */
};

/* Threads are places in the dump's list. Must not move. */
struct lm_anr {
	struct lm_dump dump;
	struct lm_chains chains;
	LM_VEC(struct lm_anr_stack) stacks; /* by thread */
	LM_VEC(struct lm_monitor) monitors; /* by lock */
	uint32_t main;			    /* LM_NONE if the dump leaves it out */
	LM_VEC(uint32_t) working; /* neither main, idle nor in a chain; the most telling first */
	size_t idle_count;
	bool main_is_idle, has_java_frames, has_own_frames;

	/* The own frames, each once: those of the main thread, of the chains, then of the working
	 * threads. Frames that the mapping leaves in doubt are not among them. */
	LM_VEC(struct lm_java_frame) suspects;
	LM_VEC(struct lm_warning) warnings;
	const char *mapping; /* the project's */
	struct lm_retrace retrace;
	struct lm_arena arena;
};

struct lm_anr_project {
	struct lm_lazy_checkout *checkout; /* must outlive the result */
	const char *mapping, *package;	   /* may be NULL */
	struct lm_dump_request request;
};

/* "-" is standard input. A file that is no dump is LM_EINPUT, before any source is read. Call
 * deinit whatever the result. */
int lm_anr_init(struct lm_anr *anr, const char *path, const struct lm_anr_project *project,
		struct lm_error *err);

/* Accepts a zeroed struct. */
void lm_anr_deinit(struct lm_anr *anr);

#endif
