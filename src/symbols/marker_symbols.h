/* marker_symbols.h - names in place of addresses, in atrace markers.
 *
 * A marker has no room for a location, so without a symbol the whole address stays.
 */
#ifndef LM_MARKER_SYMBOLS_H
#define LM_MARKER_SYMBOLS_H

#include "symbols/resolver.h"

/* Appends a line of systrace text, which may be any line. */
void lm_symbols_put_line(struct lm_resolver *resolver, struct lm_span line, struct lm_buf *out);

/* Appends the fields of a bundle of kernel events, where a text trace's markers go when it is
 * converted. */
void lm_symbols_put_bundle(struct lm_resolver *resolver, struct lm_span bundle, struct lm_buf *out);

#endif
