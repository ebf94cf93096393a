/* html.h - one HTML file that holds a program of viewer/ and the data that it shows.
 *
 * All that comes from a trace travels deflated and in base64, so none of it is ever markup. The
 * page's content security policy admits its own script and WebAssembly alone, and no request.
 */
#ifndef LM_HTML_H
#define LM_HTML_H

#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"
#include "wire/buf.h"

/* How every page begins. */
#define LM_HTML_OPENING "<!doctype html>\n<html lang=\"en\" data-generator=\"lagmap\">\n"

/* Bytes that the script asks for by name; see viewer/base/parts.js. */
struct lm_html_part {
	const char *name;
	const struct lm_buf *bytes; /* one that has failed fails the page */
	struct lm_span file;	    /* serves if there is no buffer */
	bool is_noise;		    /* and not worth a search for repeats */
};

/* viewer/NAME.EXTENSION, which mk/viewer.mk embeds. */
struct lm_span lm_html_file(const char *name, const char *extension);

/* Parts, encoded. A zeroed struct has none. Failure is sticky. */
struct lm_html_data {
	LM_VEC(struct lm_html_piece) pieces;
	bool failed;
};

/* A part that is added again goes on where it ended. */
void lm_html_add(struct lm_html_data *data, const struct lm_html_part *parts, size_t count);
void lm_html_data_deinit(struct lm_html_data *data);

/* `program` is "timeline" or "comparison", whose script must be the part "program". Write errors
 * are left on the stream. */
int lm_html_write(FILE *out, const char *program, const struct lm_html_data *data,
		  struct lm_error *err);

/* Whether lagmap wrote this file. Other HTML may be a recording, such as Systrace's, and perhaps
 * the only copy. */
bool lm_html_is_page(const char *path);

#endif
