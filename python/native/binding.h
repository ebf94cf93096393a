/* binding.h - the parts of the module lagmap._engine, whose types are in _engine.pyi.
 *
 * It keeps to the stable ABI, so one build serves every CPython from 3.9 on.
 */
#ifndef LM_BINDING_H
#define LM_BINDING_H

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x03090000
#include <Python.h>

#include "result_rows.h"

extern PyMethodDef lm_binding_row_methods[];

/* Takes the rows, whatever the result. Gives what _engine.pyi calls a Table. */
PyObject *lm_binding_table(struct lm_result_rows *rows);

/* A stray byte becomes U+FFFD. */
static inline PyObject *lm_binding_text(struct lm_span text)
{
	return PyUnicode_DecodeUTF8(text.at, (Py_ssize_t)text.size, "replace");
}

#endif
