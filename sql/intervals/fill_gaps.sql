-- Intervals with the time between them.

INCLUDE PERFETTO MODULE intervals._operators;

-- (ts, dur, keys, columns): a table's intervals and, with NULL for `columns`, each stretch of the
-- trace that none with the same keys covers. A row whose ts is NULL only makes its keys known.
CREATE PERFETTO MACRO _intervals_fill_gaps(
  keys ColumnNameList, columns ColumnNameList, source TableOrSubquery)
RETURNS TableOrSubquery AS (
  WITH _given AS (SELECT ts, dur _each!(($_0), $keys) _each!(($_0), $columns) FROM $source)
  SELECT * FROM _given WHERE ts IS NOT NULL AND dur IS NOT NULL
  UNION ALL
  SELECT * _each!((NULL), $columns)
  FROM _operate!(('find_gaps', 0, _input!((0, ts, dur, 0), $keys, _given)), (ts, dur), $keys)
);
