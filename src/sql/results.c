#include "sql/results.h"

#include <math.h>

#include "base/escape.h"
#include "base/grid.h"
#include "sql/connection.h"

#define PART_SIZE ((size_t)256 << 10)
/* Columns can only be aligned over rows that are held, so a longer result is several tables. */
#define ROWS_IN_A_TABLE 50000

const char *const lm_result_formats[] = { "table", "csv", "json", "perfetto", NULL };

struct printer {
	const struct lm_result_style *style;
	sqlite3_stmt *row;
	int column_count;
	uint64_t row_count;
	bool follows_result;
	struct lm_buf out, cell;
	struct lm_grid grid;
	struct lm_arena arena;
	struct lm_span *keys; /* as JSON strings */
};

struct format {
	void (*begin)(struct printer *printer);
	void (*add_row)(struct printer *printer);
	void (*end)(struct printer *printer);
};

static struct lm_span column_name(struct printer *printer, int column)
{
	const char *name = sqlite3_column_name(printer->row, column);
	printer->out.failed |= !name;
	return lm_span_of(name ? name : "");
}

/* A real that is whole keeps its ".0", and infinity is spelt so that JSON can hold it. */
static void put_real(struct lm_buf *out, double value)
{
	if (isinf(value)) {
		lm_buf_puts(out, value < 0 ? "-9e999" : "9e999");
		return;
	}
	size_t start = out->size;
	lm_buf_put_double(out, value);
	if (!out->failed && !strpbrk(lm_buf_text(out) + start, ".e"))
		lm_buf_puts(out, ".0");
}

/* Appends a number. Text, and a blob in hexadecimal, go through `escape`. */
static void put_value(struct printer *printer, sqlite3_value *value, struct lm_buf *out,
		      void (*escape)(struct lm_buf *out, struct lm_span text))
{
	int type = sqlite3_value_type(value);
	if (type == SQLITE_INTEGER) {
		lm_buf_put_int(out, sqlite3_value_int64(value));
		return;
	}
	if (type == SQLITE_FLOAT) {
		put_real(out, sqlite3_value_double(value));
		return;
	}
	const char *at = sqlite3_value_blob(value);
	struct lm_span bytes = { at ? at : "", at ? (size_t)sqlite3_value_bytes(value) : 0 };
	if (type == SQLITE_TEXT) {
		escape(out, bytes);
		return;
	}
	struct lm_buf digits = { 0 };
	for (size_t i = 0; i < bytes.size; i++)
		lm_buf_printf(&digits, "%02X", (unsigned char)bytes.at[i]);
	escape(out, lm_buf_span(&digits));
	printer->out.failed |= digits.failed;
	lm_buf_deinit(&digits);
}

static void begin_table(struct printer *printer)
{
	for (int i = 0; i < printer->column_count; i++)
		lm_grid_column(&printer->grid, column_name(printer, i).at, LM_ALIGN_RIGHT, 0);
}

static void end_table(struct printer *printer)
{
	lm_grid_render_text(&printer->grid, printer->style->width, &printer->out);
	lm_grid_deinit(&printer->grid);
}

static void add_table_row(struct printer *printer)
{
	struct lm_grid *grid = &printer->grid;
	if (lm_grid_rows(grid) == ROWS_IN_A_TABLE) {
		end_table(printer);
		lm_buf_putc(&printer->out, '\n');
		begin_table(printer);
	}
	for (int i = 0; i < printer->column_count && !grid->text.failed; i++) {
		sqlite3_value *value = sqlite3_column_value(printer->row, i);
		int type = sqlite3_value_type(value);
		if (type == SQLITE_TEXT || type == SQLITE_BLOB)
			grid->columns.items[i].align = LM_ALIGN_LEFT;
		printer->cell.size = 0;
		if (type == SQLITE_NULL)
			lm_buf_puts(&printer->cell, "NULL");
		else
			put_value(printer, value, &printer->cell, lm_buf_append);
		lm_grid_cell_span(grid, lm_buf_span(&printer->cell));
	}
}

/* A record with nothing in it would be an empty line, which readers skip. */
static void end_csv_record(struct printer *printer, size_t start)
{
	lm_buf_puts(&printer->out, printer->out.size == start ? "\"\"\r\n" : "\r\n");
}

static void begin_csv(struct printer *printer)
{
	for (int i = 0; i < printer->column_count; i++) {
		lm_buf_puts(&printer->out, i ? "," : "");
		lm_escape_csv(&printer->out, column_name(printer, i));
	}
	if (printer->column_count)
		end_csv_record(printer, 0);
}

static void add_csv_row(struct printer *printer)
{
	size_t start = printer->out.size;
	for (int i = 0; i < printer->column_count; i++) {
		sqlite3_value *value = sqlite3_column_value(printer->row, i);
		if (i)
			lm_buf_putc(&printer->out, ',');
		if (sqlite3_value_type(value) != SQLITE_NULL)
			put_value(printer, value, &printer->out, lm_escape_csv);
	}
	end_csv_record(printer, start);
}

static bool is_key_taken(const struct printer *printer, int column)
{
	for (int i = 0; i < column; i++)
		if (lm_span_equal(printer->keys[i], lm_buf_span(&printer->cell)))
			return true;
	return false;
}

/* A parser keeps only one value of a key, so a second column "name" becomes "name:1". */
static void make_key(struct printer *printer, int column)
{
	struct lm_buf *key = &printer->cell;
	key->size = 0;
	lm_escape_json(key, column_name(printer, column));
	size_t quote = key->size - 1;
	for (int repeat = 1; !key->failed && is_key_taken(printer, column); repeat++) {
		key->size = quote;
		lm_buf_printf(key, ":%d\"", repeat);
	}
	const char *copy = lm_arena_copy(&printer->arena, lm_buf_span(key));
	printer->keys[column] = (struct lm_span){ copy, copy ? key->size : 0 };
	printer->out.failed |= !copy;
}

static void begin_json(struct printer *printer)
{
	size_t size = ((size_t)printer->column_count + 1) * sizeof(*printer->keys);
	printer->keys = lm_arena_alloc(&printer->arena, size);
	printer->out.failed |= !printer->keys;
	for (int i = 0; printer->keys && i < printer->column_count; i++)
		make_key(printer, i);
	lm_buf_putc(&printer->out, '[');
}

static void add_json_row(struct printer *printer)
{
	struct lm_buf *out = &printer->out;
	lm_buf_puts(out, printer->row_count ? ",\n" : "\n");
	for (int i = 0; i < printer->column_count; i++) {
		sqlite3_value *value = sqlite3_column_value(printer->row, i);
		lm_buf_putc(out, i ? ',' : '{');
		lm_buf_append(out, printer->keys[i]);
		lm_buf_putc(out, ':');
		if (sqlite3_value_type(value) == SQLITE_NULL)
			lm_buf_puts(out, "null");
		else
			put_value(printer, value, out, lm_escape_json);
	}
	lm_buf_putc(out, '}');
}

static void end_json(struct printer *printer)
{
	lm_buf_puts(&printer->out, printer->row_count ? "\n]\n" : "]\n");
}

/* That shell escapes nothing, not even a quote. */
static void put_quoted(struct lm_buf *out, const char *text)
{
	lm_buf_putc(out, '"');
	lm_buf_puts(out, text ? text : "");
	lm_buf_putc(out, '"');
	out->failed |= !text;
}

static void begin_perfetto(struct printer *printer)
{
	lm_buf_puts(&printer->out, printer->follows_result ? "\n" : "");
	for (int i = 0; i < printer->column_count; i++) {
		put_quoted(&printer->out, column_name(printer, i).at);
		lm_buf_putc(&printer->out, i + 1 < printer->column_count ? ',' : '\n');
	}
}

static void add_perfetto_row(struct printer *printer)
{
	struct lm_buf *out = &printer->out;
	for (int i = 0; i < printer->column_count; i++) {
		sqlite3_value *value = sqlite3_column_value(printer->row, i);
		int type = sqlite3_value_type(value);
		if (type == SQLITE_INTEGER)
			lm_buf_put_int(out, sqlite3_value_int64(value));
		else if (type == SQLITE_FLOAT)
			lm_buf_printf(out, "%f", sqlite3_value_double(value));
		else if (type == SQLITE_TEXT)
			put_quoted(out, (const char *)sqlite3_value_text(value));
		else
			put_quoted(out, type == SQLITE_NULL ? "[NULL]" : "<raw bytes>");
		lm_buf_putc(out, i + 1 < printer->column_count ? ',' : '\n');
	}
}

static const struct format formats[] = {
	[LM_RESULT_TABLE] = { begin_table, add_table_row, end_table },
	[LM_RESULT_CSV] = { begin_csv, add_csv_row, NULL },
	[LM_RESULT_JSON] = { begin_json, add_json_row, end_json },
	[LM_RESULT_PERFETTO] = { begin_perfetto, add_perfetto_row, NULL },
};

static int flush(struct printer *printer, struct lm_error *err)
{
	printer->out.failed |= printer->cell.failed;
	const struct lm_result_style *style = printer->style;
	int rc;
	if (style->write) {
		rc = style->write(
			&printer->out,
			style->format == LM_RESULT_CSV || style->format == LM_RESULT_PERFETTO, err);
	} else {
		lm_buf_append(style->whole, lm_buf_span(&printer->out));
		rc = printer->out.failed || style->whole->failed ? lm_fail_memory(err) : 0;
	}
	printer->out.size = 0;
	return rc;
}

/* As lm_query_step, but the query may be NULL. */
static int step(const struct printer *printer, struct lm_query *query, struct lm_error *err)
{
	if (query)
		return lm_query_step(query, err);
	int result = sqlite3_step(printer->row);
	return result == SQLITE_ROW || result == SQLITE_DONE
		       ? result == SQLITE_ROW
		       : lm_fail(err, LM_EINPUT, "cannot read the rows: %s",
				 sqlite3_errstr(result));
}

static int print_rows(struct printer *printer, struct lm_query *query, struct lm_error *err)
{
	const struct format *format = &formats[printer->style->format];
	format->begin(printer);
	int rc = 0;
	while (!printer->out.failed && (rc = step(printer, query, err)) > 0) {
		format->add_row(printer);
		printer->row_count++;
		if (printer->out.size >= PART_SIZE && (rc = flush(printer, err)))
			break;
	}
	if (rc < 0)
		return rc;
	if (format->end)
		format->end(printer);
	return flush(printer, err);
}

static int print_and_free(struct printer *printer, struct lm_query *query, struct lm_error *err)
{
	int rc = print_rows(printer, query, err);
	lm_buf_deinit(&printer->out);
	lm_buf_deinit(&printer->cell);
	lm_grid_deinit(&printer->grid);
	lm_arena_deinit(&printer->arena);
	return rc;
}

int lm_statement_print(sqlite3_stmt *rows, const struct lm_result_style *style,
		       struct lm_error *err)
{
	return print_and_free(&(struct printer){ style, rows, sqlite3_column_count(rows) }, NULL,
			      err);
}

static int print_result(void *context, struct lm_query *query, struct lm_error *err)
{
	struct printer *script = context;
	struct printer printer = { .style = script->style,
				   .row = lm_query_statement(query),
				   .follows_result = script->follows_result };
	printer.column_count = sqlite3_column_count(printer.row);
	int rc = 0;
	if (printer.style->format == LM_RESULT_PERFETTO && printer.column_count == 1 &&
	    lm_span_is(column_name(&printer, 0), "suppress_query_output")) {
		while ((rc = lm_query_step(query, err)) > 0)
			continue;
		return rc;
	}
	script->follows_result = true;
	return print_and_free(&printer, query, err);
}

int lm_sql_print(struct lm_sql *sql, const char *name, struct lm_span script,
		 const struct lm_result_style *style, struct lm_error *err)
{
	struct printer printer = { style };
	if (style->format == LM_RESULT_PERFETTO)
		return lm_sql_run_each(sql, name, script, print_result, &printer, err);
	struct lm_query *query;
	int rc = lm_query_create(sql, name, script, err, &query);
	if (rc)
		return rc;
	rc = print_result(&printer, query, err);
	lm_query_destroy(query);
	return rc;
}
