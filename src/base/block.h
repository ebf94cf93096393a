/* block.h - memory for arrays that may grow large.
 *
 * A small block comes from malloc. A large one is a mapping of its own on huge pages, which
 * grows without copying and goes back to the system when freed. The caller remembers the size.
 */
#ifndef LM_BLOCK_H
#define LM_BLOCK_H

#include <stddef.h>

/* Grows a block (NULL with old_size 0 makes one). New bytes are not cleared. On failure returns
 * NULL and leaves the block as it was. */
void *lm_block_grow(void *block, size_t old_size, size_t new_size);

/* The same for a block whose new room may well stay unused. It gets no huge pages while one of them
 * would be a large part of it. */
void *lm_block_grow_ahead(void *block, size_t old_size, size_t new_size);

/* Accepts NULL. */
void lm_block_free(void *block, size_t size);

#endif
