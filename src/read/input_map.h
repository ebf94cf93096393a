/* input_map.h - a read-only map of a file that another program may truncate.
 *
 * Touching a page past a file's new end raises SIGBUS. For the maps made here a handler puts
 * zeros in the place of what is gone and notes the fact, so that the reader runs on to its end
 * and the failure is reported like any other.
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

/* False, with errno set, on failure. `size` must not be 0. */
bool lm_input_map_init(struct lm_input_map *map, int fd, size_t size);
void lm_input_map_deinit(struct lm_input_map *map);

/* Gives back the pages that lie wholly inside `bytes`. */
void lm_input_map_release(const struct lm_input_map *map, struct lm_span bytes);

#endif
