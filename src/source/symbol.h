/* symbol.h - the declaration that a compiler's name for a class or a method stems from.
 *
 * kotlinc, javac and D8 name what they generate after the declaration that it came out of:
 * "Repo$load$1.invoke", "load$lambda$0", "access$load", "getDb". This undoes that, in one file.
 */
#ifndef LM_SYMBOL_H
#define LM_SYMBOL_H

#include "source/place.h"
#include "source/syntax/unit.h"

struct lm_symbol {
	struct lm_span package; /* empty for the default one */
	struct lm_span outer;	/* the outermost class */
	struct lm_span nested;	/* what follows its `$`; may be absent */
	struct lm_span method;	/* absent for a class */
};

/* From "com.ex.Repo$Inner" and from "com.ex.Repo$Inner.run". */
struct lm_symbol lm_symbol_of_class(struct lm_span name);
struct lm_symbol lm_symbol_of_method(struct lm_span name);

/* The first class or object of that name that lies directly within `parent`, which is NULL for the
 * file. NULL if there is none. */
const struct lm_declaration *lm_outline_type(struct lm_outline outline,
					     const struct lm_declaration *parent,
					     struct lm_span name);

/* The first overload, or NULL. An outermost class that the file does not declare is taken for the
 * one that holds its top-level functions. */
const struct lm_declaration *lm_symbol_declaration(struct lm_outline outline,
						   const struct lm_symbol *symbol);

/* Whether a line of code can belong to the symbol. Sets *function to the innermost function around
 * the line, or NULL. */
enum lm_landing lm_symbol_landing(struct lm_outline outline, const struct lm_symbol *symbol,
				  uint32_t line, const struct lm_declaration **function);

#endif
