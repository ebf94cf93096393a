/* checkout_parts.h - the inside of an index, for the rest of this layer. */
#ifndef LM_CHECKOUT_PARTS_H
#define LM_CHECKOUT_PARTS_H

#include "base/parallel.h"
#include "source/calls.h"
#include "source/checkout.h"
#include "source/listing.h"

struct lm_code_file {
	const struct lm_listed *listed;
	uint32_t lines;
	const uint8_t *code_lines; /* a bit for each line, set if a lexeme is on it */
	struct lm_outline outline;
	lm_str package;	 /* empty for the default one; LM_STR_NULL for C and for a gap */
	lm_str jvm_name; /* from @file:JvmName */
	/* In the order of the paths. */
	const struct lm_code_file *next_of_name, *next_of_package;
	const struct lm_code_file *next_twin; /* of both */
};

/* A call whose section's name is known. */
struct lm_site {
	const char *name;
	const char *via; /* the constant as it is written there, or NULL */
	const struct lm_code_file *file;
	uint32_t line, position;
	const struct lm_declaration *within; /* may be NULL */
};

struct lm_checkout {
	struct lm_listing listing;
	struct lm_code_file *files; /* by the listing's sources */
	struct lm_map by_name;	    /* (name, 0) and (name, package) to the first such file */
	struct lm_map by_package;
	LM_VEC(struct lm_site) sites; /* by name, bytewise, then by path and line */
	size_t dynamic;		      /* calls that build their name at run time */
	const char *gaps;
	struct lm_buf stamp; /* of its files before they were read, if it is to be used again */
	struct lm_strings *strings;
	struct lm_arena arenas[LM_MOST_WORKERS];
};

/* The first file of that base name, of that package, or of both; NULL if there is none. */
const struct lm_code_file *lm_checkout_named(const struct lm_checkout *checkout,
					     struct lm_span name);
const struct lm_code_file *lm_checkout_package(const struct lm_checkout *checkout,
					       struct lm_span package);
const struct lm_code_file *lm_checkout_named_in(const struct lm_checkout *checkout,
						struct lm_span name, struct lm_span package);

/* Fills `sites` and `dynamic` from what each of `count` threads found. False when out of memory. */
bool lm_checkout_resolve(struct lm_checkout *checkout, const struct lm_calls *found, size_t count);

#endif
