/* comparison_html.h - the comparison page: each row before and after, with a dot for each repeat.
 */
#ifndef LM_COMPARISON_HTML_H
#define LM_COMPARISON_HTML_H

#include "report/compare/comparison.h"

/* Write errors are left on the stream. */
int lm_comparison_write_page(const struct lm_comparison_input *input, FILE *out,
			     struct lm_error *err);

#endif
