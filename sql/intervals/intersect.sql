-- The time that intervals have in common.
--
-- An interval does not include its end, but two that start together always meet. A dur of -1
-- lasts to the end of the trace, and a row whose ts or dur is NULL is left out.

INCLUDE PERFETTO MODULE intervals._operators;

-- (ts, dur, id_0, id_1..., keys) for each choice of one row from every table that overlap and have
-- equal keys. Each table has id, ts, dur and the keys, and its rows may overlap each other.
CREATE PERFETTO MACRO _interval_intersect(tables _TableNameList, keys ColumnNameList)
RETURNS TableOrSubquery AS (
  SELECT v0 AS ts, v1 AS dur
    _each!(($_1), $tables, (v2 AS id_0, v3 AS id_1, v4 AS id_2, v5 AS id_3, v6 AS id_4,
      v7 AS id_5, v8 AS id_6, v9 AS id_7, v10 AS id_8, v11 AS id_9, v12 AS id_10, v13 AS id_11,
      v14 AS id_12, v15 AS id_13))
    _each!(($_0), $keys)
  FROM _operate!(
    ('intersect', 0 _each!((_input!((id, ts, dur, 0), $keys, $_0)), $tables)),
    (v0, v1, v2, v3, v4, v5, v6, v7, v8, v9, v10, v11, v12, v13, v14, v15), $keys)
);

-- The same for two tables whose columns have other names.
CREATE PERFETTO MACRO _interval_intersect_with_col_names(
  a TableOrSubquery, a_id ColumnName, a_ts ColumnName, a_dur ColumnName,
  b TableOrSubquery, b_id ColumnName, b_ts ColumnName, b_dur ColumnName, keys ColumnNameList)
RETURNS TableOrSubquery AS
_operate!(
  ('intersect', 0, _input!(($a_id, $a_ts, $a_dur, 0), $keys, $a),
    _input!(($b_id, $b_ts, $b_dur, 0), $keys, $b)),
  (ts, dur, id_0, id_1), $keys);

-- (id, ts, dur) of a table's rows, cut to one interval.
CREATE PERFETTO MACRO _interval_intersect_single(ts Expr, dur Expr, source TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id, ts, dur
  FROM _operate!(
    ('intersect', 0, _input!((id, ts, dur, 0), (), $source),
      _input!((0, ts, dur, 0), (), (SELECT $ts AS ts, $dur AS dur))),
    (ts, dur, id), ())
);

-- Cuts time wherever an interval begins or ends. Gives (ts, dur, group_id, id,
-- interval_ends_at_ts) for each piece and each interval that covers it or ends at its start.
CREATE PERFETTO MACRO interval_self_intersect(intervals TableOrSubquery)
RETURNS TableOrSubquery AS
_operate!(('list_overlaps', 0, _input!((id, ts, dur, 0), (), $intervals)),
  (ts, dur, group_id, id, interval_ends_at_ts), ());

-- The rows of a table that meet an interval, with the time in common as `overlap`.
CREATE PERFETTO MACRO _rows_meeting(source TableOrSubquery, from_ts Expr, length Expr)
RETURNS TableOrSubquery AS (
  SELECT *, min(ts + dur, $from_ts + $length) - max(ts, $from_ts) AS overlap
  FROM $source
  WHERE ts < $from_ts + $length AND ts + dur > $from_ts AND dur > 0
);
