/* binding_rows.c - rows as Python's objects, as numpy's buffers and as an Arrow stream. */
#include "binding.h"

#include "arrow_stream.h"

#define ROWS "lagmap.rows"
#define STREAM "arrow_array_stream"
#define READ_ONLY 0x100 /* PyBUF_READ, which the stable ABI names only from 3.11 */

static void release_rows(PyObject *capsule)
{
	lm_result_rows_release(PyCapsule_GetPointer(capsule, ROWS));
}

static int take_rows(PyObject *capsule, void *ret)
{
	return (*(void **)ret = PyCapsule_GetPointer(capsule, ROWS)) != NULL;
}

/* Takes the item, which may be NULL, and drops the list if so. */
static void set_item(PyObject **list, size_t place, PyObject *item)
{
	if (item)
		PyList_SetItem(*list, (Py_ssize_t)place, item);
	else
		Py_CLEAR(*list);
}

PyObject *lm_binding_table(struct lm_result_rows *rows)
{
	PyObject *capsule = PyCapsule_New(rows, ROWS, release_rows);
	if (!capsule) {
		lm_result_rows_release(rows);
		return NULL;
	}
	PyObject *columns = PyList_New((Py_ssize_t)rows->width);
	for (size_t i = 0; columns && i < rows->width; i++) {
		const struct lm_result_column *column = &rows->columns[i];
		PyObject *name = lm_binding_text(lm_str_span(rows->strings, column->name));
		set_item(&columns, i, Py_BuildValue("NIi", name, column->seen, column->type));
	}
	return Py_BuildValue("NnN", capsule, (Py_ssize_t)rows->count, columns);
}

static PyObject *cell_object(const struct lm_result_rows *rows, int type, union lm_result_cell cell)
{
	if (type == SQLITE_INTEGER)
		return PyLong_FromLongLong(cell.integer);
	if (type == SQLITE_FLOAT)
		return PyFloat_FromDouble(cell.real);
	if (type == SQLITE_NULL)
		return Py_BuildValue("");
	struct lm_span text = lm_str_span(rows->strings, (lm_str)cell.integer);
	return type == SQLITE_TEXT ? lm_binding_text(text)
				   : PyBytes_FromStringAndSize(text.at, (Py_ssize_t)text.size);
}

static const struct lm_result_column *column_at(const struct lm_result_rows *rows, Py_ssize_t place)
{
	if ((size_t)place < rows->width)
		return &rows->columns[place];
	PyErr_SetString(PyExc_IndexError, "no such column");
	return NULL;
}

static PyObject *cells(PyObject *module, PyObject *given)
{
	(void)module;
	const struct lm_result_rows *rows;
	const struct lm_result_column *column;
	Py_ssize_t place, start, stop;
	if (!PyArg_ParseTuple(given, "O&nnn", take_rows, &rows, &place, &start, &stop) ||
	    !(column = column_at(rows, place)))
		return NULL;
	size_t end = LM_MIN((size_t)stop, rows->count), first = LM_MIN((size_t)start, end);
	PyObject *list = PyList_New((Py_ssize_t)(end - first));
	for (size_t row = first; list && row < end; row++)
		set_item(&list, row - first,
			 cell_object(rows, column->types[row], column->cells[row]));
	return list;
}

static PyObject *buffers(PyObject *module, PyObject *given)
{
	(void)module;
	const struct lm_result_rows *rows;
	const struct lm_result_column *column;
	Py_ssize_t place;
	if (!PyArg_ParseTuple(given, "O&n", take_rows, &rows, &place) ||
	    !(column = column_at(rows, place)))
		return NULL;
	Py_ssize_t count = (Py_ssize_t)rows->count;
	char *values = count ? (char *)column->cells : "",
	     *types = count ? (char *)column->types : "";
	PyObject *first = PyMemoryView_FromMemory(types, count, READ_ONLY);
	return first ? Py_BuildValue("NN", first,
				     PyMemoryView_FromMemory(
					     values, count * (Py_ssize_t)sizeof(*column->cells),
					     READ_ONLY))
		     : NULL;
}

static PyObject *texts(PyObject *module, PyObject *capsule)
{
	(void)module;
	const struct lm_result_rows *rows = PyCapsule_GetPointer(capsule, ROWS);
	size_t count = rows ? lm_strings_count(rows->strings) : 0;
	PyObject *list = rows ? PyList_New((Py_ssize_t)count) : NULL;
	for (size_t id = 0; list && id < count; id++)
		set_item(&list, id,
			 cell_object(rows, id ? SQLITE_TEXT : SQLITE_NULL,
				     (union lm_result_cell){ (int64_t)id }));
	return list;
}

static void release_stream(PyObject *capsule)
{
	struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, STREAM);
	if (stream->release)
		stream->release(stream);
	free(stream);
}

static PyObject *open_stream(PyObject *module, PyObject *given)
{
	(void)module;
	struct lm_result_rows *rows;
	const char *names;
	Py_ssize_t size;
	if (!PyArg_ParseTuple(given, "O&s#", take_rows, &rows, &names, &size))
		return NULL;
	struct ArrowArrayStream *stream = calloc(1, sizeof(*stream));
	PyObject *capsule = stream ? PyCapsule_New(stream, STREAM, release_stream) : NULL;
	if (!capsule)
		free(stream);
	else if (!lm_arrow_stream_init(stream, rows, (struct lm_span){ names, (size_t)size }))
		Py_CLEAR(capsule);
	return capsule ? capsule : PyErr_NoMemory();
}

static lm_str intern_object(struct lm_result_rows *rows, PyObject *text)
{
	const char *at;
	Py_ssize_t size;
	return PyArg_Parse(text, "s#", &at, &size)
		       ? lm_interner_get(rows->interner, (struct lm_span){ at, (size_t)size })
		       : LM_STR_NULL;
}

static void add_object(struct lm_result_rows *rows, size_t place, PyObject *value)
{
	int type = value == Py_None	  ? SQLITE_NULL
		   : PyLong_Check(value)  ? SQLITE_INTEGER
		   : PyFloat_Check(value) ? SQLITE_FLOAT
					  : SQLITE_TEXT;
	union lm_result_cell cell = { 0 };
	if (type == SQLITE_FLOAT)
		cell.real = PyFloat_AsDouble(value);
	else if (type == SQLITE_INTEGER)
		cell.integer = PyLong_AsLongLong(value);
	else if (type == SQLITE_TEXT)
		cell.integer = intern_object(rows, value);
	lm_result_column_set(&rows->columns[place % rows->width], place / rows->width, type, cell);
}

static PyObject *table(PyObject *module, PyObject *given)
{
	(void)module;
	PyObject *names, *values;
	if (!PyArg_ParseTuple(given, "O!O!", &PyList_Type, &names, &PyList_Type, &values))
		return NULL;
	size_t width = (size_t)PyList_Size(names);
	struct lm_result_rows *rows = lm_result_rows_create(width);
	size_t count = width ? (size_t)PyList_Size(values) / width : 0;
	if (!rows || !lm_result_rows_reserve(rows, count)) {
		lm_result_rows_release(rows);
		return PyErr_NoMemory();
	}
	rows->count = count;
	for (size_t i = 0; i < width && !PyErr_Occurred(); i++)
		rows->columns[i].name = intern_object(rows, PyList_GetItem(names, (Py_ssize_t)i));
	for (size_t i = 0; i < count * width && !PyErr_Occurred(); i++)
		add_object(rows, i, PyList_GetItem(values, (Py_ssize_t)i));
	struct lm_error err;
	if (!PyErr_Occurred() && !lm_result_rows_finish(rows, &err))
		return lm_binding_table(rows);
	lm_result_rows_release(rows);
	return PyErr_Occurred() ? NULL : PyErr_NoMemory();
}

PyMethodDef lm_binding_row_methods[] = {
	{ "cells", cells, METH_VARARGS }, { "buffers", buffers, METH_VARARGS },
	{ "texts", texts, METH_O },	  { "stream", open_stream, METH_VARARGS },
	{ "table", table, METH_VARARGS }, { 0 },
};
