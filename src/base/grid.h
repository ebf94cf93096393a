/* grid.h - a table for people: aligned columns, as plain text or as Markdown.
 *
 * Declare the columns, then add cells left to right, row after row. Cells hold raw text; the
 * renderer escapes it. Failure is sticky and is passed on to the buffer that is rendered into.
 * A zeroed struct is an empty grid.
 */
#ifndef LM_GRID_H
#define LM_GRID_H

#include "base/error.h"
#include "base/vec.h"
#include "wire/buf.h"

enum lm_align {
	LM_ALIGN_LEFT,
	LM_ALIGN_RIGHT,
};

struct lm_grid_column {
	enum lm_align align;
	size_t limit; /* on a terminal, cut cells to this width; 0 for no limit of its own */
};

struct lm_grid {
	LM_VEC(struct lm_grid_column) columns;
	LM_VEC(size_t) cell_ends; /* in `text`; the titles are the first row */
	struct lm_buf text;
};

void lm_grid_deinit(struct lm_grid *grid);

void lm_grid_column(struct lm_grid *grid, const char *title, enum lm_align align, size_t limit);

/* NULL is an empty cell. */
void lm_grid_cell(struct lm_grid *grid, const char *text);
void lm_grid_cell_span(struct lm_grid *grid, struct lm_span text);
void lm_grid_printf(struct lm_grid *grid, const char *format, ...) LM_PRINTF(2);

/* Without the titles. */
size_t lm_grid_rows(const struct lm_grid *grid);

/* With a `width`, left-aligned cells are cut so that lines fit it; with 0 nothing is cut. */
void lm_grid_render_text(const struct lm_grid *grid, size_t width, struct lm_buf *out);
void lm_grid_render_markdown(const struct lm_grid *grid, struct lm_buf *out);

#endif
