/* load.h - traces made of bytes in memory, for tests and fuzz targets. */
#ifndef LM_TEST_LOAD_H
#define LM_TEST_LOAD_H

#include "model/trace.h"

/* Takes the bytes through one format's reader, or with NULL through detection and containers,
 * then into the model, and decodes all that is decoded on demand. Aborts if a failure is not
 * explained or a table breaks its promises. */
void test_exercise(lm_format_open_fn *open, struct lm_span bytes);

#endif
