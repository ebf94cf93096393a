-- What a thread did during each of its slices.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE slices.with_context;

-- (id, dur, amount, keys) for each slice, as the operator sum_overlaps gives them. Both are inputs
-- whose first key is utid, and a thread's `parts` do not overlap.
CREATE PERFETTO MACRO _sum_within(slices Expr, parts Expr, keys ColumnNameList)
RETURNS TableOrSubquery AS
_operate!(('sum_overlaps', 1000, $slices, $parts), (id, dur, amount), $keys);

CREATE PERFETTO MACRO _slices_by_thread() RETURNS Expr AS
(SELECT _columns('slice', 'id', 'ts', 'dur', NULL, 'track_id._track.utid')
  FROM slice, _track LIMIT 1);

-- The columns that say which slice a row is about, from thread_slice AS s.
CREATE PERFETTO MACRO _slice_columns() RETURNS _ProjectionFragment AS
s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name;
