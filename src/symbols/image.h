/* image.h - what a program or library tells about any address in it: the function, the line, and
 * how to find the caller.
 *
 * Addresses are the file's own. A damaged file tells less, and is no error. One thread at a time.
 */
#ifndef LM_SYMBOLS_IMAGE_H
#define LM_SYMBOLS_IMAGE_H

#include "symbols/locate.h"
#include "symbols/unwinder.h"

struct lm_image;

/* Takes the binary that was located, even when it fails. NULL when out of memory. */
struct lm_image *lm_image_create(const struct lm_located *located);

/* Accepts NULL. */
void lm_image_destroy(struct lm_image *code);

/* The address at which an executable mapping of the file begins, from its offset in the file. */
uint64_t lm_image_address(const struct lm_image *code, uint64_t offset);

/* The address of a symbol, or 0. */
uint64_t lm_image_symbol(struct lm_image *code, const char *name);

/* The symbol that holds the address; absent without one. */
struct lm_span lm_image_function(struct lm_image *code, uint64_t address);

/* The file, or NULL. Texts last as long as the code. */
const char *lm_image_line(struct lm_image *code, uint64_t address, int *line);

#define LM_MOST_PLACES 32

struct lm_code_place {
	struct lm_span function; /* not demangled; may be absent */
	const char *file;	 /* or NULL */
	int line;
};

/* The functions that were inlined at the address, innermost first, and then its symbol's. Returns
 * how many, or 0 when out of memory. */
size_t lm_image_places(struct lm_image *code, uint64_t address,
		       struct lm_code_place ret[LM_MOST_PLACES]);

/* These two are for those that use libdw: the Dwarf_Die of the function at an address, or NULL, and
 * the name of such a function as a symbol would have it. */
void *lm_image_die(struct lm_image *code, uint64_t address);
struct lm_span lm_image_die_name(void *function);

/* As lm_unwinder_step. */
enum lm_unwind_result lm_image_unwind(struct lm_image *code, uint64_t address,
				      struct lm_unwinding *state);

#endif
