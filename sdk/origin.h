/* origin.h - the mark by which a program knows a trace of its own run, and does not replace it.
 *
 * A run is a process, through every exec and every reloading of the library, and the processes that
 * inherit LAGMAP_OUTPUT from it. An image is one loading of the library.
 */
#ifndef LM_SDK_ORIGIN_H
#define LM_SDK_ORIGIN_H

#include "wire/span.h"

/* A line of text that names this run and this image, for the start of each file. */
struct lm_span lm_origin(void);

/* Whether another image of this run wrote the file. */
bool lm_origin_is_kin(const char *path);

/* Puts the run into the environment, so no other thread may be running. */
void lm_origin_hand_down(void);

#endif
