/* sampled.h - the sampled stacks behind one finding, and what they say: which code ran, and which
 * of the project's own methods led there.
 *
 * The stacks are a tree that shares callers, so every question is one pass from the roots.
 */
#ifndef LM_RETRACE_SAMPLED_H
#define LM_RETRACE_SAMPLED_H

#include "retrace/retrace.h"
#include "source/native.h"

struct lm_sampled_frame {
	const char *name;    /* a Java symbol or a demangled function; NULL if it has none */
	const char *library; /* may be NULL */
	bool is_java;
	bool is_real;	  /* the trace brought a mapping of its own for it */
	const char *file; /* as its compiler named it; may be NULL */
};

/* From a trace's texts, which it copies. False when out of memory. */
bool lm_sampled_frame_init(struct lm_sampled_frame *frame, struct lm_span name,
			   struct lm_span library, bool is_real, struct lm_arena *arena);

/* "Repo.load", "zlib::inflate" or "[boot.oat]". `symbol` is the frame's name, or its real one. */
void lm_put_frame(struct lm_buf *out, const struct lm_sampled_frame *frame, const char *symbol);

/* Whether a stack that holds this function is whole. */
bool lm_is_thread_entry(struct lm_span name);

struct lm_sampled_call {
	uint32_t frame;
	uint32_t caller;  /* an earlier call, or LM_NONE */
	uint32_t samples; /* that ended here */
	uint32_t line;	  /* 0 if it is not known */
	double weight;	  /* of those samples */
};

struct lm_sampled {
	const struct lm_sampled_frame *frames;
	const struct lm_sampled_call *calls;
	size_t frame_count, call_count;
};

/* Adds the Java frames to a batch, where they are the next in number. False when out of memory. */
bool lm_sampled_request(const struct lm_sampled *sampled, struct lm_retrace *retrace);

struct lm_share {
	const char *name; /* "Repo.load", "zlib::inflate", "[boot.oat]", "none" or "cut" */
	size_t samples;
	struct lm_retraced method; /* its `frames` is NULL unless it is a Java method */
	/* Of a native function of the project: the line of its commonest call, else its first. */
	struct lm_place definition;
	size_t samples_at_line;
};

struct lm_shares {
	LM_VEC(struct lm_share) list; /* the largest first */
};

struct lm_evidence {
	size_t samples;
	struct lm_shares ran, ours;
	struct lm_shares common; /* the frames in over half of the weight, outermost first */
	struct lm_arena arena;
};

struct lm_evidence_sources {
	const struct lm_retrace *retrace; /* that has run */
	uint32_t first_request;
	const struct lm_checkout *checkout; /* may be NULL if no frame is Java */
	const struct lm_natives *natives;
	const char *app;	/* may be NULL */
	bool is_checkout_named; /* without one, a function is ours if it has a line */
};

/* False when out of memory. Call deinit whatever the result. */
bool lm_evidence_init(struct lm_evidence *evidence, const struct lm_sampled *sampled,
		      const struct lm_evidence_sources *sources);
void lm_evidence_deinit(struct lm_evidence *evidence);

#endif
