/* input_map.h - a read-only map of a file that another program may truncate.
 *
 * Touching a page past a file's new end raises SIGBUS. For the maps made here a handler puts
 * zeros in the place of what is gone and notes the fact, so that the reader runs on to its end
 * and the failure is reported like any other. A handler is the whole process's, so it is there
 * only if the program asks; without it, a file that others can reach is copied and not mapped.
 */
#ifndef LM_INPUT_MAP_H
#define LM_INPUT_MAP_H

#include <stdatomic.h>

#include "wire/span.h"

/* It must not move while it is mapped. A zeroed struct maps nothing. */
struct lm_input_map {
	struct lm_span bytes;
	atomic_bool has_faulted;
	struct lm_input_map *next;
};

/* Installs the handler for good. A fault elsewhere goes to the handler that was there before. */
void lm_input_map_guard(void);
bool lm_input_map_is_guarded(void);

/* False, with errno set, on failure. `size` must not be 0. */
bool lm_input_map_init(struct lm_input_map *map, int fd, size_t size);
void lm_input_map_deinit(struct lm_input_map *map);

/* Gives back the pages that lie wholly inside `bytes`. */
void lm_input_map_release(const struct lm_input_map *map, struct lm_span bytes);

#endif
