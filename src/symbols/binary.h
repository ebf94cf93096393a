/* binary.h - the functions of one ELF file: their symbols, and their places in the source.
 *
 * Nothing but the file itself, and the split or shared DWARF that it names, is read: no server is
 * ever asked. A damaged file has fewer functions, and is no error. One thread at a time.
 */
#ifndef LM_SYMBOLS_BINARY_H
#define LM_SYMBOLS_BINARY_H

#include "wire/code_address.h"

struct lm_binary;
struct Dwarf;
struct Elf;

/* How much a file tells, from least to most. */
enum lm_binary_detail {
	LM_BINARY_EXPORTS,
	LM_BINARY_SYMBOLS,
	LM_BINARY_LINES,
};

/* Sets *ret to NULL if the path is no readable ELF file. False when out of memory. */
bool lm_binary_open(const char *path, struct lm_binary **ret);

/* Accepts NULL. */
void lm_binary_destroy(struct lm_binary *binary);

struct lm_build_id lm_binary_build_id(const struct lm_binary *binary);
enum lm_binary_detail lm_binary_detail(struct lm_binary *binary);

/* A debug file that was split off has none. */
bool lm_binary_has_code(const struct lm_binary *binary);

/* libdw's handles. The second may be NULL. */
struct Elf *lm_binary_elf(const struct lm_binary *binary);
struct Dwarf *lm_binary_dwarf(struct lm_binary *binary);

/* The name of the debug file that was split off, or NULL. */
const char *lm_binary_debug_link(const struct lm_binary *binary);

/* Each text may be NULL, and lasts as long as the binary. */
struct lm_binary_function {
	const char *symbol;
	const char *directory, *file; /* a relative file is relative to the directory */
	int line;
};

/* Of the function that begins exactly at `address`. False when out of memory. */
bool lm_binary_find(struct lm_binary *binary, uint64_t address, struct lm_binary_function *ret);

#endif
