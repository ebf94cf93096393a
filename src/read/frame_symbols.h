/* frame_symbols.h - naming a trace's frames from the binaries that the user gives. */
#ifndef LM_FRAME_SYMBOLS_H
#define LM_FRAME_SYMBOLS_H

#include "read/source.h"

/* For the frames that have no lines, if the options have any places for symbols. `trace` is for
 * messages. Running out of memory marks the stacks as failed. */
void lm_source_name_frames(struct lm_source *source, const char *trace);

#endif
