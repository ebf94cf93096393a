#include "page/comparison_html.h"

#include "page/html.h"

int lm_comparison_write_page(const struct lm_comparison_input *input, FILE *out,
			     struct lm_error *err)
{
	struct lm_comparison_input detailed = *input;
	detailed.lists_repeats = true;
	json_t *comparison;
	int rc = lm_comparison_create(&detailed, err, &comparison);
	if (rc)
		return rc;
	struct lm_buf text = { 0 };
	lm_json_dump(comparison, &text);
	json_decref(comparison);
	rc = lm_html_write(out, "comparison", &(struct lm_html_part){ "comparison", &text }, 1,
			   err);
	lm_buf_deinit(&text);
	return rc;
}
