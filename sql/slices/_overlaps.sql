-- What a thread did during each of its slices.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE slices.with_context;

-- (id, dur, amount, keys) for each slice, as the operator sum_overlaps gives them. A thread's
-- `parts` (ts, dur) do not overlap, and `keys` begins with utid.
CREATE PERFETTO MACRO _sum_within_slices(
  slices TableOrSubquery, parts TableOrSubquery, value Expr, keys ColumnNameList)
RETURNS TableOrSubquery AS
_operate!(
  ('sum_overlaps', 1000, _input!((id, ts, max(dur, 0), 0), (utid), $slices),
    _input!((0, ts, dur, $value), $keys, (SELECT * FROM $parts WHERE dur > 0))),
  (id, dur, amount), $keys);

CREATE PERFETTO VIEW _slice_of_thread AS
SELECT s.id, s.ts, s.dur, k.utid
FROM slice AS s CROSS JOIN _track AS k ON k.id = s.track_id
WHERE k.utid IS NOT NULL;

-- The columns that say which slice a row is about, from thread_slice AS s.
CREATE PERFETTO MACRO _slice_columns() RETURNS _ProjectionFragment AS
s.id, s.name, s.utid, s.thread_name, s.upid, s.process_name;
