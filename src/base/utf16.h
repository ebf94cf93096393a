/* utf16.h - text as PowerShell and Notepad save it. */
#ifndef LM_UTF16_H
#define LM_UTF16_H

#include "wire/buf.h"

#define LM_UTF8_BOM "\xef\xbb\xbf"

enum lm_utf16 {
	LM_UTF16_NO,
	LM_UTF16_LITTLE,
	LM_UTF16_BIG,
};

/* By the byte order mark, or without one by a start made of widened ASCII. */
enum lm_utf16 lm_utf16_detect(struct lm_span start);

/* Appends UTF-8 and returns how many bytes it took: all but a character cut off at the end.
 * A byte order mark is converted like any character; a lone surrogate becomes U+FFFD. */
size_t lm_utf16_convert(struct lm_span bytes, enum lm_utf16 order, struct lm_buf *out);

/* Appends one code point as UTF-8. */
void lm_utf8_put(struct lm_buf *out, uint32_t code);

#endif
