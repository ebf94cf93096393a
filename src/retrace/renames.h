/* renames.h - what a mapping.txt says about some methods.
 *
 * Say which methods are wanted, load, then ask. The file is streamed and the rest of it forgotten,
 * so memory follows the frames and not the mapping. Names are strings of the struct's own pool.
 */
#ifndef LM_RETRACE_RENAMES_H
#define LM_RETRACE_RENAMES_H

#include "base/map.h"
#include "base/strings.h"
#include "base/vec.h"
#include "retrace/grammar.h"

enum lm_rename_trait {
	LM_RENAME_SYNTHESIZED = 1, /* made by the compiler */
	LM_RENAME_OUTLINE = 2,	   /* code that several callers had in common */
};

/* One method line. */
struct lm_rename {
	lm_str symbol;	 /* the real one, with its class */
	uint32_t origin; /* a place in `traits`, shared by the lines of one real method */
	struct lm_line_range original;
};

/* Consecutive lines with one range: what was inlined, innermost first, then the method itself. */
struct lm_inline_chain {
	uint32_t begin, end; /* places in the method's lines */
	struct lm_line_range runtime;
	int32_t reach; /* the last line that it or any chain before it covers */
};

struct lm_renamed_method {
	uint32_t class;
	LM_VEC(struct lm_rename) lines;
	LM_VEC(struct lm_inline_chain) chains; /* by their first line; those without come first */
	int32_t first_source_line;	       /* the least that its chains end in */
};

struct lm_renamed_class {
	lm_str real; /* LM_STR_NULL if the mapping does not list it */
	unsigned traits;
};

struct lm_renames {
	struct lm_strings *strings;
	LM_VEC(struct lm_renamed_class) classes;
	LM_VEC(struct lm_renamed_method) methods;
	LM_VEC(unsigned) traits;
	struct lm_map class_places;  /* by (minified name, 0) */
	struct lm_map method_places; /* by (class, minified name) */
	struct lm_map positions;     /* ((method, line of it), an outline's line) to the caller's */
	struct lm_map files;	     /* (real class, 0) to its file's name, or to LM_STR_NULL */
	lm_str id;		     /* pg_map_id, if it has one */
};

/* False when out of memory. Call deinit whatever the result. */
bool lm_renames_init(struct lm_renames *renames);
void lm_renames_deinit(struct lm_renames *renames);

/* Returns the place in `methods` of a symbol as it was recorded; LM_NONE when out of memory. */
uint32_t lm_renames_want(struct lm_renames *renames, struct lm_span symbol);

/* A file with neither a class nor R8's header is LM_EINPUT. */
int lm_renames_load(struct lm_renames *renames, const char *path, struct lm_error *err);

/* The source file of a real class that the loaded lines name, or a guess. LM_STR_NULL when out of
 * memory. */
lm_str lm_renames_file(const struct lm_renames *renames, struct lm_span class);

#endif
