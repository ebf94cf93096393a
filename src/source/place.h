/* place.h - from a name that a program had at run time to a file and line of the checkout.
 *
 * Nothing here allocates or fails. A place's text belongs to the checkout.
 */
#ifndef LM_PLACE_H
#define LM_PLACE_H

#include "source/checkout.h"
#include "source/java_frame.h"

struct lm_place {
	const char *file; /* relative to the root; NULL for code that the checkout does not hold */
	uint32_t line;	  /* 0 if it is not known */
	bool is_exact;	  /* false if other files fit as well */
};

/* Whether the method "com.ex.Repo.load" is the project's own: a source declares its package. A
 * checkout with no Kotlin or Java leaves the answer to lm_symbol_is_ours(), which takes `app`. */
bool lm_checkout_owns(const struct lm_checkout *checkout, struct lm_span symbol, const char *app);

/* Whether a source declares the package of a slice such as "com.ex.Home (Home.kt:41)". */
bool lm_checkout_owns_composable(const struct lm_checkout *checkout, struct lm_span name);

/* The frame's own line if it is positive, else that of the declaration behind its symbol. */
struct lm_place lm_place_frame(const struct lm_checkout *checkout,
			       const struct lm_java_frame *frame);

/* Where a class, "com.ex.ui.Card", is declared. */
struct lm_place lm_place_class(const struct lm_checkout *checkout, struct lm_span name);

struct lm_place lm_place_composable(const struct lm_checkout *checkout, struct lm_span name);

/* The first tracing call that opens a section of this name. */
struct lm_place lm_place_section(const struct lm_checkout *checkout, struct lm_span name);

/* A C or C++ file by the path that its compiler saw, perhaps on another machine. */
struct lm_place lm_place_path(const struct lm_checkout *checkout, struct lm_span path,
			      uint32_t line);

/* What a frame's line holds in the checkout, which tells whether the two are of one build. */
enum lm_landing {
	LM_LANDING_UNKNOWN, /* no file or no line, or code that was inlined from another file */
	LM_LANDING_FITS,    /* code of the frame's own function */
	LM_LANDING_ASTRAY,  /* a blank, a comment, an import or another function */
};

enum lm_landing lm_place_landing(const struct lm_checkout *checkout,
				 const struct lm_java_frame *frame);

#endif
