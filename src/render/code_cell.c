#include "render/code_cell.h"

#include "base/path.h"
#include "source/java_frame.h"

static void put_position(struct lm_buf *out, const json_t *place, const char *file)
{
	lm_buf_puts(out, lm_path_name(file));
	if (lm_json_number_at(place, "line") > 0)
		lm_buf_printf(out, ":%.0f", lm_json_number_at(place, "line"));
	if (json_is_false(json_object_get(place, "exact")))
		lm_buf_putc(out, '?');
}

void lm_code_cell_put(struct lm_buf *out, const json_t *places)
{
	size_t start = out->size;
	lm_json_for_each(place, places) {
		const char *role = lm_json_text_at(place, "role"),
			   *file = lm_json_text_at(place, "file");
		bool has_role = role && strcmp(role, "location") != 0;
		if (!file && !has_role)
			continue;
		lm_buf_puts(out, out->size > start ? " · " : "");
		if (has_role)
			lm_buf_printf(out, "%s %s ", role, file ? "at" : "in");
		if (file)
			put_position(out, place, file);
		else
			lm_put_short_names(out, lm_span_of(lm_json_text_at(place, "symbol")));
	}
}
