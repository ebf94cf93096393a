/* code_cell.h - a row's places in a few words: "owner at A.kt:30 · blocked at A.kt:61". */
#ifndef LM_CODE_CELL_H
#define LM_CODE_CELL_H

#include "render/document.h"

/* Appends nothing if the places tell no more than the row's location does. `places` may be any
 * value of a stored report, or NULL. */
void lm_code_cell_put(struct lm_buf *out, const json_t *places);

#endif
