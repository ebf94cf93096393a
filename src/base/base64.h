/* base64.h - bytes as text, in the alphabet of RFC 4648. */
#ifndef LM_BASE64_H
#define LM_BASE64_H

#include "wire/buf.h"

void lm_base64_encode(struct lm_buf *out, const unsigned char *bytes, size_t size);

/* Also takes the alphabet for URLs, and text without padding. False if it is not base64. */
bool lm_base64_decode(struct lm_buf *out, struct lm_span text);

#endif
