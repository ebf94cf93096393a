#include "render/text_page.h"

#include "base/escape.h"
#include "render/code_cell.h"

/* Plain labels are padded to this, so that what follows them lines up. */
#define LABEL_WIDTH 13

static void put_text(const struct lm_page *page, const struct lm_buf *text)
{
	(page->is_markdown ? lm_escape_markdown : lm_escape_terminal)(page->out, lm_buf_span(text));
	lm_buf_putc(page->out, '\n');
	page->out->failed |= text->failed;
}

__attribute__((format(printf, 2, 0))) static void put_line(const struct lm_page *page,
							   const char *format, va_list args)
{
	struct lm_buf text = { 0 };
	lm_buf_vprintf(&text, format, args);
	put_text(page, &text);
	lm_buf_deinit(&text);
}

void lm_page_break(const struct lm_page *page)
{
	if (page->out->size && !lm_span_ends(lm_buf_span(page->out), "\n\n"))
		lm_buf_putc(page->out, '\n');
}

void lm_page_heading(const struct lm_page *page, int level, const char *format, ...)
{
	lm_page_break(page);
	if (page->is_markdown)
		lm_buf_printf(page->out, "%.*s ", level, "######");
	va_list args;
	va_start(args, format);
	put_line(page, format, args);
	va_end(args);
}

void lm_page_paragraph(const struct lm_page *page, const char *format, ...)
{
	lm_page_break(page);
	va_list args;
	va_start(args, format);
	put_line(page, format, args);
	va_end(args);
}

void lm_page_item(const struct lm_page *page, const char *label, struct lm_buf *text)
{
	if (page->is_markdown && label)
		lm_buf_printf(page->out, "- **%s:** ", label);
	else if (label)
		lm_buf_printf(page->out, "%s:%*s", label,
			      LM_MAX(LABEL_WIDTH - (int)strlen(label) - 1, 1), "");
	else
		lm_buf_puts(page->out, "- ");
	put_text(page, text);
	text->size = 0;
}

void lm_page_fact(const struct lm_page *page, const char *label, const char *text)
{
	if (text)
		lm_page_item(page, label, &(struct lm_buf){ (char *)text, strlen(text) });
}

void lm_page_facts(const struct lm_page *page, const char *label, const json_t *array)
{
	lm_json_for_each(item, array)
		lm_page_fact(page, label,
			     json_is_string(item) ? json_string_value(item)
						  : lm_json_text_at(item, "text"));
}

void lm_page_line(const struct lm_page *page, int indent, struct lm_buf *text)
{
	lm_buf_printf(page->out, "%*s", indent, "");
	put_text(page, text);
	text->size = 0;
}

void lm_page_cell(struct lm_grid *grid, struct lm_buf *text)
{
	lm_grid_cell_span(grid, lm_buf_span(text));
	grid->text.failed |= text->failed;
	text->size = 0;
}

void lm_page_grid(const struct lm_page *page, const struct lm_grid *grid)
{
	if (page->is_markdown) {
		lm_page_break(page);
		lm_grid_render_markdown(grid, page->out);
	} else {
		lm_grid_render_text(grid, page->width, page->out);
	}
}

void lm_put_list(struct lm_buf *out, const json_t *strings, size_t most)
{
	size_t count = json_array_size(strings);
	for (size_t i = 0; i < LM_MIN(count, most); i++) {
		lm_buf_puts(out, i ? ", " : "");
		lm_buf_puts(out, json_string_value(json_array_get(strings, i)));
	}
	if (count > most)
		lm_buf_printf(out, " and %zu more", count - most);
}

static void put_field(struct lm_buf *cell, const json_t *object, const struct lm_field *field)
{
	const json_t *value = json_object_get(object, field->key);
	bool is_lower_bound = field->type == LM_FIELD_MS && lm_json_flag_at(object, "unfinished");
	if (field->type == LM_FIELD_PLACES)
		lm_code_cell_put(cell, value);
	else if (json_is_string(value))
		lm_buf_puts(cell, json_string_value(value));
	else if (json_array_size(value))
		lm_put_list(cell, value, SIZE_MAX);
	else if (!json_is_number(value))
		lm_buf_puts(cell, "—");
	else if (field->type >= LM_FIELD_MS)
		lm_buf_printf(cell, "%s%.2f", is_lower_bound ? "≥" : "", json_number_value(value));
	else
		lm_buf_printf(cell, "%.15g", json_number_value(value));
}

void lm_page_objects(const struct lm_page *page, const json_t *objects, size_t most,
		     const struct lm_field *fields)
{
	struct lm_grid grid = { 0 };
	struct lm_buf cell = { 0 };
	size_t count = json_array_size(objects), shown = LM_MIN(count, most);
	for (const struct lm_field *field = fields; field->title; field++)
		if (!field->is_hidden)
			lm_grid_column(&grid, field->title,
				       field->type < LM_FIELD_COUNT ? LM_ALIGN_LEFT
								    : LM_ALIGN_RIGHT,
				       field->limit);
	for (size_t i = 0; i < shown; i++) {
		for (const struct lm_field *field = fields; field->title; field++) {
			if (field->is_hidden)
				continue;
			put_field(&cell, json_array_get(objects, i), field);
			lm_page_cell(&grid, &cell);
		}
	}
	lm_page_grid(page, &grid);
	if (shown < count)
		lm_buf_printf(page->out, "%s… and %zu more\n", page->is_markdown ? "\n" : "",
			      count - shown);
	lm_buf_deinit(&cell);
	lm_grid_deinit(&grid);
}

void lm_page_section(const struct lm_page *page, const char *heading, const json_t *objects,
		     size_t most, const struct lm_field *fields)
{
	if (!json_array_size(objects))
		return;
	lm_page_heading(page, 2, "%s", heading);
	lm_page_objects(page, objects, most, fields);
}
