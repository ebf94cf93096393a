/* text_page.h - headings, lines and tables for people, as Markdown or as plain text.
 *
 * Every function takes raw text and escapes it for the page, so no name can become markup or
 * reach a terminal as a control sequence. Running out of memory shows in the page's buffer.
 */
#ifndef LM_TEXT_PAGE_H
#define LM_TEXT_PAGE_H

#include "base/grid.h"
#include "base/words.h"
#include "render/document.h"

struct lm_page {
	struct lm_buf *out;
	bool is_markdown;
	size_t width; /* of the terminal that plain tables must fit; 0 cuts nothing */
};

/* Shows a document to people. */
typedef void lm_render_fn(const json_t *document, const struct lm_page *page);

/* Each of these sets itself off from what came before by an empty line. */
void lm_page_heading(const struct lm_page *page, int level, const char *format, ...) LM_PRINTF(3);
void lm_page_paragraph(const struct lm_page *page, const char *format, ...) LM_PRINTF(2);

/* Opens a list, whose items follow with no empty lines. */
void lm_page_break(const struct lm_page *page);

/* An item of a list: "label: text". The label is lagmap's own and may be NULL. Empties `text`, so
 * that one buffer serves every item. */
void lm_page_item(const struct lm_page *page, const char *label, struct lm_buf *text);

/* The same for a text that is at hand. NULL gives no item. */
void lm_page_fact(const struct lm_page *page, const char *label, const char *text);

/* An item for each element of an array: a string, or an object with a `text`. */
void lm_page_facts(const struct lm_page *page, const char *label, const json_t *array);

/* A line of plain text, indented. Empties `text` too. */
void lm_page_line(const struct lm_page *page, int indent, struct lm_buf *text);

/* Adds a cell to a table, and empties `text` in the same way. */
void lm_page_cell(struct lm_grid *grid, struct lm_buf *text);
void lm_page_grid(const struct lm_page *page, const struct lm_grid *grid);

enum lm_field_type {
	LM_FIELD_TEXT,	 /* a string, or an array of them */
	LM_FIELD_PLACES, /* a row's, as the Code cell */
	LM_FIELD_COUNT,	 /* as it is, aligned to the right */
	LM_FIELD_MS,	 /* with two decimals; a lower bound if the object is `unfinished` */
	LM_FIELD_OFFSET, /* with two decimals */
};

/* A column that shows one member of each object. Lists of them end with a zeroed entry. */
struct lm_field {
	const char *title, *key;
	enum lm_field_type type;
	unsigned limit; /* as in lm_grid_column() */
	bool is_hidden;
};

/* A table of the first `most` objects of an array, and a count of the rest. What is unknown shows
 * as a dash. */
void lm_page_objects(const struct lm_page *page, const json_t *objects, size_t most,
		     const struct lm_field *fields);

/* The same under a heading; nothing for an empty array. */
void lm_page_section(const struct lm_page *page, const char *heading, const json_t *objects,
		     size_t most, const struct lm_field *fields);

/* Appends the first `most` strings of an array, joined by commas, and counts the rest. */
void lm_put_list(struct lm_buf *out, const json_t *strings, size_t most);

#endif
