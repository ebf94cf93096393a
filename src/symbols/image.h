/* image.h - what a program or library tells about any address in it: the function, the line, and
 * how to find the caller.
 *
 * Addresses are the file's own. A damaged file tells less, and is no error. One thread at a time.
 */
#ifndef LM_SYMBOLS_IMAGE_H
#define LM_SYMBOLS_IMAGE_H

#include "symbols/locate.h"

struct lm_image;

/* Takes the binary that was located, even when it fails. NULL when out of memory. */
struct lm_image *lm_image_create(const struct lm_located *located);

/* Accepts NULL. */
void lm_image_destroy(struct lm_image *code);

/* The address at which an executable mapping of the file begins, from its offset in the file. */
uint64_t lm_image_address(const struct lm_image *code, uint64_t offset);

/* The address of a symbol, or 0. */
uint64_t lm_image_symbol(const struct lm_image *code, const char *name);

/* The symbol that holds the address; absent without one. */
struct lm_span lm_image_function(struct lm_image *code, uint64_t address);

/* The file, or NULL. Texts last as long as the code. */
const char *lm_image_line(struct lm_image *code, uint64_t address, int *line);

#define LM_DWARF_REGISTERS 32

/* A thread of a 64-bit program, and a copy of the top of its stack. */
struct lm_unwinding {
	uint64_t registers[LM_DWARF_REGISTERS], pc;
	unsigned stack_register;
	uint64_t stack_start;
	struct lm_span stack;
	bool is_interrupted; /* pc is that of an instruction to run, not a return address */
};

enum lm_unwind_result {
	LM_UNWOUND,
	LM_UNWIND_AT_START, /* of the thread */
	LM_UNWIND_NO_TABLE,
	LM_UNWIND_NO_STACK,
};

/* Turns the state, whose pc is at `address`, into its caller's. */
enum lm_unwind_result lm_image_unwind(struct lm_image *code, uint64_t address,
				      struct lm_unwinding *state);

#endif
