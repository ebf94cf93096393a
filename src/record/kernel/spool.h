/* spool.h - what has been taken out of the kernel's buffers, and what they lost.
 *
 * While a recording runs, pages are only copied to a file, so that it disturbs the machine little.
 * They are decoded afterwards. In text mode the file is a copy of `trace`. Times are the kernel's.
 */
#ifndef LM_SPOOL_H
#define LM_SPOOL_H

#include <stdio.h>

#include "base/vec.h"
#include "record/kernel/tracefs.h"
#include "ring/ring_page.h"

struct lm_gap {
	int64_t after; /* the CPU's events up to this time came before it */
	unsigned cpu;
	uint64_t count; /* 0 if unknown */
};

struct lm_spooled_page {
	uint64_t offset;
	size_t size; /* without the unused end */
	int64_t ts;
};

struct lm_spooled_cpu {
	unsigned number;
	int pipe; /* negative in text mode, and for a CPU that has never been online */
	LM_VEC(struct lm_spooled_page) pages;
	uint64_t taken;	    /* how many pages, ever */
	uint64_t lost;	    /* the sum of its gaps */
	uint64_t accounted; /* how much of the kernel's count of losses has been in gaps */
};

struct lm_spool {
	const char *folder; /* borrowed */
	bool is_text;
	struct lm_ring_layout layout;
	size_t buffer_size; /* of each CPU */
	FILE *file;
	uint64_t size;
	char *page;
	LM_VEC(struct lm_spooled_cpu) cpus;
	LM_VEC(struct lm_gap) gaps; /* each CPU's in order */
	double fullness;	    /* of the fullest buffer, at the last drain */
	/* If a buffer has wrapped: since when all CPUs have their events, and until when. */
	int64_t covered_from, covered_to;
	/* If set, it is shown each page, and only as many are kept as the kernel's buffers hold. */
	void (*watch)(void *watcher, struct lm_ring_page page);
	void *watcher;
	int64_t since; /* a replay leaves out what is earlier */
};

/* Takes `file` over, and starts in text mode. Call deinit whatever the result. */
int lm_spool_init(struct lm_spool *spool, const char *folder, FILE *file, size_t buffer_size,
		  struct lm_error *err);
void lm_spool_deinit(struct lm_spool *spool);

/* Leaves text mode, or fails with the reason why this kernel's pages cannot be read. */
int lm_spool_open_pipes(struct lm_spool *spool, struct lm_error *err);

/* The kernel refuses to resize or remove a buffer whose pipes are open. */
void lm_spool_close_pipes(struct lm_spool *spool);

/* Takes what the buffers hold. In text mode tracing must be off. */
int lm_spool_drain(struct lm_spool *spool, bool is_tracing, struct lm_error *err);

/* For one that is watched: sets `since`, and counts the losses from then on. */
void lm_spool_look_back(struct lm_spool *spool, int64_t since, int64_t now);

/* Forgets what was drained. In text mode the kernel's buffer must have been cleared too. */
int lm_spool_empty(struct lm_spool *spool, struct lm_error *err);

/* One moment on the kernel's clock and on CLOCK_BOOTTIME; zeroed if the kernel does not tell. */
struct lm_clock_pair {
	int64_t kernel, boot;
};

struct lm_clock_pair lm_spool_read_clocks(const struct lm_spool *spool);

#endif
