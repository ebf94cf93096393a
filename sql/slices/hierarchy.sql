-- Slices as a tree.

INCLUDE PERFETTO MODULE intervals._operators;

CREATE PERFETTO MACRO _plain_slice_columns() RETURNS _ProjectionFragment AS
id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur;

CREATE PERFETTO MACRO _table_of_slices() RETURNS _Type AS
TABLE(id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING,
  depth LONG, parent_id LONG, arg_set_id LONG, thread_ts TIMESTAMP, thread_dur LONG);

CREATE PERFETTO FUNCTION _slice_ancestor_and_self(slice_id LONG) RETURNS _table_of_slices!() AS
SELECT _plain_slice_columns!() FROM slice WHERE id = $slice_id
UNION ALL
SELECT _plain_slice_columns!() FROM ancestor_slice($slice_id);

CREATE PERFETTO FUNCTION _slice_descendant_and_self(slice_id LONG) RETURNS _table_of_slices!() AS
SELECT _plain_slice_columns!() FROM slice WHERE id = $slice_id
UNION ALL
SELECT _plain_slice_columns!() FROM descendant_slice($slice_id);

-- (id, parent_id, depth, the column) of the rows in which the column is not NULL. Each gets the
-- nearest such ancestor as its parent, and that ancestor's depth, or 0 if there is none.
CREATE PERFETTO MACRO _slice_remove_nulls_and_reparent(slices TableOrSubquery, kept ColumnName)
RETURNS TableOrSubquery AS (
  WITH _given AS MATERIALIZED (SELECT id, parent_id, depth, $kept FROM $slices)
  SELECT p.id, p.parent_id, coalesce(above.depth, 0) AS depth, g.$kept
  FROM _operate!(('prune', 0, _tree_input!(iif($kept IS NULL, NULL, 1), _given)),
    (id, parent_id), ()) AS p
  JOIN _given AS g USING (id)
  LEFT JOIN _given AS above ON above.id = p.parent_id
  ORDER BY p.id
);
