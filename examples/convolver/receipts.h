/* receipts.h - what became of the blocks, told after the run and without the trace. */
#ifndef CONVOLVER_RECEIPTS_H
#define CONVOLVER_RECEIPTS_H

#include "engine.h"

/* Writes the files that the options name. Says why it fails. */
bool save_receipts(const struct engine *engine);

/* Prints the totals. False if convolved audio strays from the direct reference. */
bool summarise_receipts(const struct engine *engine);

#endif
