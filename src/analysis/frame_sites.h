/* frame_sites.h - each frame of a trace's stacks as a reader knows it: a function, a file and a
 * line.
 *
 * A stack is mostly other people's code. Its site is the innermost frame with the best claim to be
 * the program's own, which is where a change could be made. No checkout is needed.
 */
#ifndef LM_ANALYSIS_FRAME_SITES_H
#define LM_ANALYSIS_FRAME_SITES_H

#include "model/trace.h"

enum lm_site_claim {
	LM_SITE_KERNEL,
	LM_SITE_RUNTIME, /* the C library, a stub, a standard header */
	LM_SITE_LIBRARY, /* of the system */
	LM_SITE_PROGRAM, /* in a binary that is not the system's, or a library's Java method */
	LM_SITE_SOURCE,	 /* there and with a line, or a Java method of the app */
};

struct lm_site_name {
	lm_str shown;  /* "zlib::inflate", "Repo.load" or "[libz.so]" */
	lm_str symbol; /* the whole name of a Java method that may be minified; else null */
};

/* Of the functions that were inlined at a frame, the innermost with the best claim. */
struct lm_frame_site {
	struct lm_site_name name;
	struct lm_site_name caller, callee; /* among those functions; null if there is none */
	struct lm_site_name outermost;
	lm_str library, file; /* the file as its compiler named it */
	int32_t line;
	uint8_t claim; /* enum lm_site_claim */
	bool is_named, is_java;
};

struct lm_frame_texts {
	lm_str name, library, file;
};

/* `symbol` is one of the frame's, or LM_NONE. */
struct lm_frame_texts lm_frame_texts_of(const struct lm_trace *trace, uint32_t frame,
					uint32_t symbol);

/* One for each frame, to be freed. `app` may be NULL. NULL when out of memory. */
struct lm_frame_site *lm_sites_create(const struct lm_trace *trace, const char *app);

#endif
