#include "arrow_stream.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "base/escape.h"

#define ROWS_IN_A_BATCH ((size_t)131072)
#define ARROW_NULLABLE 2

struct arrow_cursor {
	struct lm_result_rows *rows;
	size_t next;
	char names[];
};

/* A consumer may move a child away and keep it longer, so each owns its own memory. */
struct arrow_buffers {
	struct lm_buf valid, values, bytes;
	const void *pointers[3];
};

static void release_schema(struct ArrowSchema *schema)
{
	for (int64_t i = 0; schema->children && i < schema->n_children; i++) {
		if (schema->children[i]->release)
			schema->children[i]->release(schema->children[i]);
		free(schema->children[i]);
	}
	free(schema->children);
	free(schema->private_data);
	schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *ret)
{
	static const char *const formats[] = { [SQLITE_INTEGER] = "l",
					       [SQLITE_FLOAT] = "g",
					       [SQLITE_TEXT] = "U",
					       [SQLITE_BLOB] = "Z",
					       [SQLITE_NULL] = "n" };
	const struct arrow_cursor *cursor = stream->private_data;
	const struct lm_result_rows *rows = cursor->rows;
	*ret = (struct ArrowSchema){ "+s", "", .release = release_schema,
				     .children = calloc(rows->width + 1, sizeof(void *)) };
	bool has_room = ret->children;
	const char *name = cursor->names;
	for (size_t i = 0; has_room && i < rows->width; i++, name += strlen(name) + 1) {
		struct ArrowSchema *field = malloc(sizeof(*field));
		if (!(has_room = field))
			break;
		char *copy = strdup(name);
		*field = (struct ArrowSchema){ formats[rows->columns[i].type], copy,
					       .flags = ARROW_NULLABLE, .release = release_schema,
					       .private_data = copy };
		ret->children[ret->n_children++] = field;
		has_room = copy;
	}
	if (!has_room)
		release_schema(ret);
	return has_room ? 0 : ENOMEM;
}

static void release_array(struct ArrowArray *array)
{
	for (int64_t i = 0; array->children && i < array->n_children; i++) {
		if (array->children[i] && array->children[i]->release)
			array->children[i]->release(array->children[i]);
		free(array->children[i]);
	}
	free(array->children);
	struct arrow_buffers *buffers = array->private_data;
	lm_buf_deinit(&buffers->valid);
	lm_buf_deinit(&buffers->values);
	lm_buf_deinit(&buffers->bytes);
	free(buffers);
	array->release = NULL;
}

static bool begin_array(struct ArrowArray *array, size_t length)
{
	struct arrow_buffers *buffers = calloc(1, sizeof(*buffers));
	*array = (struct ArrowArray){ (int64_t)length, .n_buffers = 1, .private_data = buffers,
				      .buffers = buffers ? buffers->pointers : NULL,
				      .release = buffers ? release_array : NULL };
	return buffers;
}

static void put_as_bytes(struct lm_buf *out, const struct lm_result_rows *rows, int wanted,
			 int type, union lm_result_cell cell)
{
	if (type == SQLITE_INTEGER)
		lm_buf_put_int(out, cell.integer);
	else if (type == SQLITE_FLOAT && isinf(cell.real))
		lm_buf_puts(out, cell.real < 0 ? "-Inf" : "Inf");
	else if (type == SQLITE_FLOAT)
		lm_buf_put_double(out, cell.real);
	else if (type != SQLITE_NULL && wanted == SQLITE_TEXT)
		lm_escape_utf8(out, lm_str_span(rows->strings, (lm_str)cell.integer));
	else if (type != SQLITE_NULL)
		lm_buf_append(out, lm_str_span(rows->strings, (lm_str)cell.integer));
}

static bool fill_array(struct ArrowArray *array, const struct lm_result_rows *rows,
		       const struct lm_result_column *column, size_t first)
{
	struct arrow_buffers *buffers = array->private_data;
	size_t length = (size_t)array->length;
	int wanted = column->type;
	bool has_bytes = wanted == SQLITE_TEXT || wanted == SQLITE_BLOB;
	uint8_t *valid = (uint8_t *)lm_buf_room(&buffers->valid, length / 8 + 1);
	union lm_result_cell *values = (union lm_result_cell *)lm_buf_room(
		&buffers->values, (length + 1) * sizeof(*values));
	if (!valid || !values)
		return false;
	memset(valid, 0, length / 8 + 1);
	values[0].integer = 0;
	for (size_t i = 0; i < length; i++) {
		int type = column->types[first + i];
		union lm_result_cell cell = column->cells[first + i];
		valid[i / 8] |= (type != SQLITE_NULL) << i % 8;
		array->null_count += type == SQLITE_NULL;
		if (has_bytes) {
			put_as_bytes(&buffers->bytes, rows, wanted, type, cell);
			values[i + 1].integer = (int64_t)buffers->bytes.size;
		} else if (type == SQLITE_INTEGER && wanted == SQLITE_FLOAT) {
			values[i].real = (double)cell.integer;
		} else {
			values[i] = cell;
		}
	}
	array->n_buffers = wanted == SQLITE_NULL ? 0 : has_bytes ? 3 : 2;
	buffers->pointers[0] = valid;
	buffers->pointers[1] = values;
	buffers->pointers[2] = lm_buf_text(&buffers->bytes);
	return !buffers->bytes.failed;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *ret)
{
	struct arrow_cursor *cursor = stream->private_data;
	const struct lm_result_rows *rows = cursor->rows;
	size_t length = LM_MIN(rows->count - cursor->next, ROWS_IN_A_BATCH);
	*ret = (struct ArrowArray){ 0 };
	if (!length)
		return 0;
	if (!begin_array(ret, length))
		return ENOMEM;
	bool has_room = (ret->children = calloc(rows->width + 1, sizeof(void *)));
	for (size_t i = 0; has_room && i < rows->width; i++) {
		struct ArrowArray *child = malloc(sizeof(*child));
		if (child)
			ret->children[ret->n_children++] = child;
		has_room = child && begin_array(child, length) &&
			   fill_array(child, rows, &rows->columns[i], cursor->next);
	}
	if (!has_room) {
		release_array(ret);
		return ENOMEM;
	}
	cursor->next += length;
	return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
	(void)stream;
	return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream)
{
	struct arrow_cursor *cursor = stream->private_data;
	lm_result_rows_release(cursor->rows);
	free(cursor);
	stream->release = NULL;
}

bool lm_arrow_stream_init(struct ArrowArrayStream *stream, struct lm_result_rows *rows,
			  struct lm_span names)
{
	struct arrow_cursor *cursor = calloc(1, sizeof(*cursor) + names.size);
	if (!cursor)
		return false;
	memcpy(cursor->names, names.at, names.size);
	cursor->rows = rows;
	rows->holders++;
	*stream = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release_stream,
					     cursor };
	return true;
}
