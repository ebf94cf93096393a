/* frame_symbols.h - naming a trace's frames from the binaries that the user gives. */
#ifndef LM_FRAME_SYMBOLS_H
#define LM_FRAME_SYMBOLS_H

#include "base/arena.h"
#include "read/source.h"

struct lm_image;

/* Gives a frame the lines and the inlined functions at an address, and a name if it has none. */
void lm_frame_set_places(struct lm_source *source, uint32_t frame, struct lm_image *image,
			 uint64_t address, struct lm_arena *arena);

/* For the frames that have no lines, if the options have any places for symbols. `trace` is for
 * messages. Running out of memory marks the stacks as failed. */
void lm_source_name_frames(struct lm_source *source, const char *trace);

#endif
