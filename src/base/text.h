/* text.h - bytes become text here, once, as a file is opened.
 *
 * Editors and shells save text as UTF-8 or UTF-16, with or without a byte order mark, and with LF,
 * CRLF or a bare CR. What comes out is UTF-8 with LF. Bytes that are no UTF-8 pass unchanged.
 */
#ifndef LM_TEXT_H
#define LM_TEXT_H

#include <iconv.h>

#include "base/error.h"
#include "wire/buf.h"

/* In the middle of text that was pasted or joined, a parser may still meet one. */
#define LM_UTF8_BOM "\xef\xbb\xbf"

#define LM_LONGEST_TEXT_LINE (1 << 20)

/* Appends a file or pipe of at most `limit` bytes. Fails with LM_EINPUT. */
int lm_file_read_text(const char *path, size_t limit, struct lm_error *err, struct lm_buf *out);

/* Appends bytes that are in memory. False when out of memory. */
bool lm_text_decode(struct lm_span bytes, struct lm_buf *out);

/* Takes a line without its surrounding white space. False when out of memory. */
typedef bool lm_line_fn(void *context, struct lm_span line);

/* A file of any size, in constant memory. Skips empty lines, and fails with LM_EINPUT on one past
 * LM_LONGEST_TEXT_LINE. */
int lm_read_lines(const char *path, lm_line_fn *take, void *context, struct lm_error *err);

/* For what is too large to copy without need. Text that is not UTF-16, and has no bare CRs, can be
 * read in place past its marks by a parser that takes CRLF. */
bool lm_text_is_utf16(struct lm_span start);
bool lm_text_has_bare_returns(struct lm_span text);
struct lm_span lm_text_past_marks(struct lm_span text);

/* Text that comes in parts. A zeroed struct is ready. Its marks are kept, in UTF-8. */
struct lm_text_decoder {
	bool has_begun, is_wide;
	iconv_t converter;
	size_t returns; /* CRs whose line end is not yet known */
};

/* Appends a part, and returns how many bytes it took: all but a character cut off at the end. */
size_t lm_text_decoder_take(struct lm_text_decoder *decoder, struct lm_span bytes,
			    struct lm_buf *out);

/* Appends what is pending, and frees the decoder. */
void lm_text_decoder_finish(struct lm_text_decoder *decoder, struct lm_buf *out);

/* Appends one code point as UTF-8. */
void lm_utf8_put(struct lm_buf *out, uint32_t code);

#endif
