-- The cycles that a thread ran during each of its slices. They are NULL unless it was on a CPU of
-- known frequency throughout.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;
INCLUDE PERFETTO MODULE slices._overlaps;

CREATE PERFETTO TABLE _slice_cycles AS
SELECT id, amount
FROM _sum_within!(_slices_by_thread!(),
  (SELECT _columns('_cpu_runs', NULL, 'ts', 'dur', 'freq', 'utid') FROM _cpu_runs LIMIT 1), ());

CREATE PERFETTO VIEW cpu_cycles_per_thread_slice AS
SELECT _slice_columns!(), c.amount AS millicycles, c.amount / 1000000000 AS megacycles
FROM _slice_cycles AS c JOIN thread_slice AS s USING (id);

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_slice_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(id LONG, name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  millicycles LONG, megacycles LONG) AS
SELECT _slice_columns!(), c.amount AS millicycles, c.amount / 1000000000 AS megacycles
FROM _sum_within!(
  _input!((id, max(ts, $ts), overlap, 0), (utid), _rows_meeting!(thread_slice, $ts, $dur)),
  _input!((0, ts, dur, freq), (utid), _cpu_runs_in!($ts, $dur)), ()) AS c
CROSS JOIN thread_slice AS s USING (id);
