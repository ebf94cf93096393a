/* comparison.h - the comparison page: each row before and after, with a dot for each repeat. */
#ifndef LM_PAGE_COMPARISON_H
#define LM_PAGE_COMPARISON_H

#include "report/compare/comparison.h"

/* The path is as for lm_output_open. */
int lm_comparison_write_page(const struct lm_comparison_input *input, const char *path,
			     struct lm_error *err);

#endif
