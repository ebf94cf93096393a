/* heap.h - realloc and free, for the files that liblagmap borrows.
 *
 * The library writes its last events while a thread of the program may be stuck inside malloc, with
 * the lock held. So its memory comes straight from the kernel, except where a sanitizer must watch.
 */
#ifndef LM_HEAP_H
#define LM_HEAP_H

#include <stdlib.h>

void *lm_mapped_realloc(void *block, size_t size);
void lm_mapped_free(void *block);

#if defined(LAGMAP_LIBRARY) && !defined(LM_SANITIZED)
#define lm_realloc lm_mapped_realloc
#define lm_free lm_mapped_free
#else
#define lm_realloc realloc
#define lm_free free
#endif

#endif
