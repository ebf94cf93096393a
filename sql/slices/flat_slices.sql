-- The innermost slice at each moment of each thread.

INCLUDE PERFETTO MODULE intervals.overlap;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO TABLE _slice_root AS
SELECT * FROM _operate!(('find_roots', 0, _tree_input!(0, slice)), (id, root_id), ());

CREATE PERFETTO TABLE _innermost_slice AS
SELECT ts, dur, id
FROM _operate!(
  ('flatten', 0, _input!((id, ts, dur, depth), (track_id), (SELECT * FROM slice WHERE dur > 0))),
  (ts, dur, id), ());

CREATE PERFETTO VIEW _slice_flattened AS
SELECT id AS slice_id, i.ts, i.dur, s.depth, s.name, r.root_id, s.track_id, s.utid, s.tid,
  s.thread_name, s.upid, s.pid, s.process_name
FROM _innermost_slice AS i JOIN thread_slice AS s USING (id) JOIN _slice_root AS r USING (id);
