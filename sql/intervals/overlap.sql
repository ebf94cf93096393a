-- Overlapping intervals of one table: counted, merged or flattened.

INCLUDE PERFETTO MODULE intervals.intersect;

-- (ts, value): how many intervals are open from each start or end on.
CREATE PERFETTO MACRO intervals_overlap_count(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName)
RETURNS TableOrSubquery AS
_operate!(('count_overlaps', 0, _input!((0, $ts_column, $dur_column, 0), (), $segments)),
  (ts, value), ());

-- (ts, value, group_name): the same within each group.
CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName, group_column ColumnName)
RETURNS TableOrSubquery AS (
  SELECT *
  FROM _operate!(
    ('count_overlaps', 0, _input!((0, $ts_column, $dur_column, 0), ($group_column), $segments)),
    (ts, value), (group_name))
  ORDER BY ts, group_name
);

CREATE PERFETTO MACRO _intervals_overlap_in_table(intervals TableOrSubquery) RETURNS Expr AS (
  SELECT coalesce(max(value), 0) > 1 AS has_overlaps
  FROM intervals_overlap_count!($intervals, ts, dur)
);

-- (ts, dur) of each run of intervals that overlap, touch, or are at most `epsilon` apart.
CREATE PERFETTO MACRO interval_merge_overlapping(intervals TableOrSubquery, epsilon Expr)
RETURNS TableOrSubquery AS
_operate!(('merge', $epsilon, _input!((0, ts, dur, 0), (), $intervals)), (ts, dur), ());

-- (ts, dur, keys) of each run of intervals with equal keys that overlap or touch.
CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
  intervals TableOrSubquery, partition_columns ColumnNameList)
RETURNS TableOrSubquery AS
_operate!(('merge', 0, _input!((0, ts, dur, 0), $partition_columns, $intervals)),
  (ts, dur), $partition_columns);

-- The input of _intervals_flatten, from roots (id, ts, dur) and the intervals below them (root_id,
-- id, parent_id, ts, dur). A root with none has one row, whose id is NULL.
CREATE PERFETTO MACRO _intervals_merge_root_and_children(
  roots TableOrSubquery, children TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT r.id AS root_id, r.ts AS root_ts, r.dur AS root_dur, c.id, c.parent_id, c.ts, c.dur
  FROM $roots AS r
  LEFT JOIN (SELECT * FROM $children WHERE dur > 0 LIMIT -1) AS c ON c.root_id = r.id
  WHERE r.dur > 0
);

-- The same, where a root's intervals are the parts that overlap it of those with its key.
CREATE PERFETTO MACRO _intervals_merge_root_and_children_by_intersection(
  roots TableOrSubquery, children TableOrSubquery, key ColumnName)
RETURNS TableOrSubquery AS (
  WITH
    _outer AS MATERIALIZED (SELECT id, ts, dur, $key FROM $roots WHERE dur > 0),
    _inner AS MATERIALIZED (SELECT id, parent_id, ts, dur, $key FROM $children WHERE dur > 0)
  SELECT r.id AS root_id, r.ts AS root_ts, r.dur AS root_dur, c.id,
    coalesce(c.parent_id, r.id) AS parent_id, i.ts, i.dur
  FROM _interval_intersect!((_outer, _inner), ($key)) AS i
  CROSS JOIN _outer AS r ON r.id = i.id_0 AND r.$key IS i.$key
  CROSS JOIN _inner AS c ON c.id = i.id_1 AND c.$key IS i.$key
);

-- (root_id, id, ts, dur) of the innermost interval at each moment of each root.
CREATE PERFETTO MACRO _intervals_flatten(nested TableOrSubquery) RETURNS TableOrSubquery AS (
  WITH
    _nested AS MATERIALIZED (SELECT root_id, root_ts, root_dur, id, ts, dur FROM $nested),
    _ranked(root_id, id, ts, dur, rank) AS (
      SELECT DISTINCT root_id, root_id, root_ts, root_dur, -9e999 FROM _nested
      UNION ALL
      SELECT root_id, id, max(ts, root_ts), min(ts + dur, root_ts + root_dur) - max(ts, root_ts), id
      FROM _nested
    )
  SELECT root_id, id, ts, dur
  FROM _operate!(
    ('flatten', 0, _input!((id, ts, dur, rank), (root_id), (SELECT * FROM _ranked WHERE dur > 0))),
    (ts, dur, id), (root_id))
);
