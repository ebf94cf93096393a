/* class_files.h - which file of the checkout a class was compiled from. */
#ifndef LM_CLASS_FILES_H
#define LM_CLASS_FILES_H

#include "source/checkout_parts.h"
#include "source/symbol.h"

struct lm_class_file {
	const struct lm_code_file *file; /* may be NULL */
	bool is_exact;
};

/* Among the files of one base name, that of the package. */
struct lm_class_file lm_locate_named(const struct lm_checkout *checkout, struct lm_span name,
				     struct lm_span package);

/* The file of the symbol's package that declares its outermost class. Where several do, one in
 * `module` is preferred; that may be NULL. */
struct lm_class_file lm_locate_declared(const struct lm_checkout *checkout,
					const struct lm_symbol *symbol, const char *module);

/* Whether the checkout has the symbol's package; in the default package, its class. */
bool lm_locate_is_ours(const struct lm_checkout *checkout, const struct lm_symbol *symbol);

/* By the frame's file, else by its class. Nothing for a symbol that is not ours. */
struct lm_class_file lm_locate_frame(const struct lm_checkout *checkout,
				     const struct lm_java_frame *frame);

#endif
