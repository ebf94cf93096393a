#include "base/grid.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "base/escape.h"

#define GAP 2
#define NARROWEST 12
/* One long name should not pad every other line of a Markdown table. */
#define WIDEST_MARKDOWN_PADDING 60

typedef void escape_fn(struct lm_buf *out, struct lm_span text);

void lm_grid_deinit(struct lm_grid *grid)
{
	lm_vec_deinit(&grid->columns);
	lm_vec_deinit(&grid->cell_ends);
	lm_buf_deinit(&grid->text);
}

void lm_grid_cell_span(struct lm_grid *grid, struct lm_span text)
{
	lm_buf_append(&grid->text, text);
	if (!lm_vec_append(&grid->cell_ends, grid->text.size))
		grid->text.failed = true;
}

void lm_grid_cell(struct lm_grid *grid, const char *text)
{
	lm_grid_cell_span(grid, lm_span_of(text));
}

void lm_grid_column(struct lm_grid *grid, const char *title, enum lm_align align, size_t limit)
{
	if (!lm_vec_append(&grid->columns, (struct lm_grid_column){ align, limit }))
		grid->text.failed = true;
	lm_grid_cell(grid, title);
}

void lm_grid_printf(struct lm_grid *grid, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	lm_buf_vprintf(&grid->text, format, args);
	va_end(args);
	lm_grid_cell(grid, NULL);
}

size_t lm_grid_rows(const struct lm_grid *grid)
{
	size_t rows = grid->columns.count ? grid->cell_ends.count / grid->columns.count : 0;
	return rows ? rows - 1 : 0;
}

static locale_t utf8; /* (locale_t)0, which leaves the locale alone, on a system without it */

static void load_utf8(void)
{
	utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Terminal cells taken by a character of several bytes. Output is UTF-8 in any locale. */
static size_t character_width(const char *at, size_t size)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, load_utf8);
	locale_t before = uselocale(utf8);
	wchar_t code = 0;
	int width = mbrtowc(&code, at, size, &(mbstate_t){ 0 }) == size ? wcwidth(code) : -1;
	uselocale(before);
	return width < 0 ? 1 : (size_t)width;
}

/* Shortens *text to at most `limit` cells and returns its width. */
static size_t fit(struct lm_span *text, size_t limit)
{
	size_t width = 0;
	for (size_t at = 0; at < text->size;) {
		size_t size = lm_utf8_length(lm_span_after(*text, at));
		size_t more = size > 1 ? character_width(text->at + at, size) : 1;
		if (width + more > limit) {
			text->size = at;
			break;
		}
		width += more;
		at += size ? size : 1;
	}
	return width;
}

static struct lm_span escaped_cell(const struct lm_grid *grid, size_t cell, escape_fn *escape,
				   struct lm_buf *scratch)
{
	size_t begin = cell ? grid->cell_ends.items[cell - 1] : 0;
	struct lm_span text = lm_span_after(lm_buf_span(&grid->text), begin);
	text.size = grid->cell_ends.items[cell] - begin;
	scratch->size = 0;
	escape(scratch, text);
	return lm_buf_span(scratch);
}

/* The width of each column, for the caller to free; NULL if there is nothing to render. */
static size_t *measure(const struct lm_grid *grid, escape_fn *escape, struct lm_buf *scratch,
		       struct lm_buf *out)
{
	size_t count = grid->columns.count;
	size_t *widths = count && !grid->text.failed ? calloc(count, sizeof(*widths)) : NULL;
	if (!widths) {
		out->failed |= count || grid->text.failed;
		return NULL;
	}
	for (size_t cell = 0; cell < grid->cell_ends.count; cell++) {
		struct lm_span text = escaped_cell(grid, cell, escape, scratch);
		size_t width = fit(&text, SIZE_MAX);
		widths[cell % count] = LM_MAX(widths[cell % count], width);
	}
	return widths;
}

static void narrow(const struct lm_grid *grid, size_t *widths, size_t line_width)
{
	const struct lm_grid_column *columns = grid->columns.items;
	size_t total = 0;
	for (size_t i = 0; i < grid->columns.count; i++) {
		size_t limit = columns[i].limit ? columns[i].limit : line_width;
		if (columns[i].align == LM_ALIGN_LEFT)
			widths[i] = LM_MIN(widths[i], limit);
		total += widths[i] + (i ? GAP : 0);
	}
	for (; total > line_width; total--) {
		size_t *widest = NULL;
		for (size_t i = 0; i < grid->columns.count; i++)
			if (columns[i].align == LM_ALIGN_LEFT &&
			    widths[i] > (widest ? *widest : NARROWEST))
				widest = &widths[i];
		if (!widest)
			break;
		--*widest;
	}
}

static void repeat(struct lm_buf *out, char c, size_t count)
{
	while (count--)
		lm_buf_putc(out, c);
}

static void put_cell(struct lm_buf *out, struct lm_span text, enum lm_align align, size_t width,
		     bool cut)
{
	size_t used = fit(&text, SIZE_MAX);
	cut = cut && used > width;
	if (cut)
		used = fit(&text, width - 1) + 1;
	size_t padding = width > used ? width - used : 0;
	repeat(out, ' ', align == LM_ALIGN_RIGHT ? padding : 0);
	lm_buf_append(out, text);
	lm_buf_puts(out, cut ? "…" : "");
	repeat(out, ' ', align == LM_ALIGN_LEFT ? padding : 0);
}

static void end_text_line(struct lm_buf *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	lm_buf_putc(out, '\n');
}

void lm_grid_render_text(const struct lm_grid *grid, size_t width, struct lm_buf *out)
{
	struct lm_buf scratch = { 0 };
	size_t count = grid->columns.count;
	size_t *widths = measure(grid, lm_escape_terminal, &scratch, out);
	if (widths && width)
		narrow(grid, widths, width);
	for (size_t cell = 0; widths && count && cell < grid->cell_ends.count; cell++) {
		size_t column = cell % count;
		put_cell(out, escaped_cell(grid, cell, lm_escape_terminal, &scratch),
			 grid->columns.items[column].align, widths[column], true);
		repeat(out, ' ', GAP);
		if (column + 1 == count)
			end_text_line(out);
		if (cell + 1 != count)
			continue;
		for (size_t i = 0; i < count; i++) {
			repeat(out, '-', widths[i]);
			repeat(out, ' ', GAP);
		}
		end_text_line(out);
	}
	out->failed |= scratch.failed;
	lm_buf_deinit(&scratch);
	free(widths);
}

void lm_grid_render_markdown(const struct lm_grid *grid, struct lm_buf *out)
{
	struct lm_buf scratch = { 0 };
	size_t count = grid->columns.count;
	size_t *widths = measure(grid, lm_escape_markdown, &scratch, out);
	for (size_t i = 0; widths && i < count; i++)
		widths[i] = widths[i] < 3 ? 3 : LM_MIN(widths[i], WIDEST_MARKDOWN_PADDING);
	for (size_t cell = 0; widths && count && cell < grid->cell_ends.count; cell++) {
		size_t column = cell % count;
		lm_buf_puts(out, "| ");
		put_cell(out, escaped_cell(grid, cell, lm_escape_markdown, &scratch),
			 grid->columns.items[column].align, widths[column], false);
		lm_buf_puts(out, column + 1 == count ? " |\n" : " ");
		if (cell + 1 != count)
			continue;
		for (size_t i = 0; i < count; i++) {
			lm_buf_puts(out, "| ");
			repeat(out, '-', widths[i] - 1);
			lm_buf_puts(out,
				    grid->columns.items[i].align == LM_ALIGN_RIGHT ? ": " : "- ");
		}
		lm_buf_puts(out, "|\n");
	}
	out->failed |= scratch.failed;
	lm_buf_deinit(&scratch);
	free(widths);
}
