-- The way from SQL to the operators of src/sql/operators.h, each of which says what it gives.
--
-- _each!((template), (a, b), (x, y)) repeats the template for each item of the first list, with
-- commas between and, unless it begins a list, before. $_0 is the item, and $_1 the other list's.

-- An input: `fields` are its (id, ts, dur, value), and `keys` a list of any length.
CREATE PERFETTO MACRO _input(fields ColumnNameList, keys ColumnNameList, source TableOrSubquery)
RETURNS Expr AS
(SELECT _rows(_each!(($_0), $fields) _each!(($_0), $keys)) FROM $source);

-- An input for the operators on trees.
CREATE PERFETTO MACRO _tree_input(value Expr, source TableOrSubquery) RETURNS Expr AS
_input!((id, id, coalesce(parent_id, -1), $value), (), $source);

-- `call` is (name, number, input...); `columns` and `keys` name those of the result.
-- The LIMIT keeps SQLite from calling the operator again for each row of a join, and the inner
-- SELECT keeps it from taking a result column for one that an input lacks.
CREATE PERFETTO MACRO _operate(call Expr, columns ColumnNameList, keys ColumnNameList)
RETURNS TableOrSubquery AS (
  SELECT
    _each!(($_1 AS $_0), $columns,
      (v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15))
    _each!(($_1 AS $_0), $keys,
      (k0, k1, k2, k3, k4, k5, k6, k7, k8, k9, k10, k11, k12, k13, k14, k15))
  FROM (SELECT * FROM _operator $call)
  LIMIT -1
);
