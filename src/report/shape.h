/* shape.h - whether a stored document has the types that its JSON Schema gives.
 *
 * This is no validator. A stored document may lack keys and have others, so of `required`, `enum`
 * and the like nothing is checked. A member may be null or absent unless its object's schema lists
 * it under `needed`, a keyword of ours.
 */
#ifndef LM_SHAPE_H
#define LM_SHAPE_H

#include "base/error.h"
#include "render/document.h"

/* `schema` is the text of one of ours. Fails with LM_EINPUT and the path to the value. */
int lm_shape_check(const char *schema, const json_t *document, struct lm_error *err);

#endif
