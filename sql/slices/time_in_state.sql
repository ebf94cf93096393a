-- How long a thread ran, waited and slept during each of its slices.

INCLUDE PERFETTO MODULE slices._overlaps;

CREATE PERFETTO TABLE _slice_time_in_state AS
SELECT id, state, io_wait, blocked_function, dur
FROM _sum_within!(_slices_by_thread!(),
  (SELECT _columns('thread_state', NULL, 'ts', 'dur', NULL,
      'utid', 'state', 'io_wait', 'blocked_function')
    FROM thread_state LIMIT 1),
  (utid, state, io_wait, blocked_function))
WHERE dur;

CREATE PERFETTO VIEW thread_slice_time_in_state AS
SELECT _slice_columns!(), t.state, t.io_wait, t.blocked_function, t.dur
FROM _slice_time_in_state AS t CROSS JOIN thread_slice AS s USING (id);
