-- The cycles that a thread ran during each of its slices. They are NULL unless it was on a CPU of
-- known frequency throughout.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;
INCLUDE PERFETTO MODULE slices._overlaps;

CREATE PERFETTO TABLE _slice_cycles AS
SELECT id, amount FROM _sum_within_slices!(_slice_of_thread, _cpu_runs, freq, (utid));

CREATE PERFETTO VIEW cpu_cycles_per_thread_slice AS
SELECT _slice_columns!(), c.amount AS millicycles, c.amount / 1000000000 AS megacycles
FROM _slice_cycles AS c JOIN thread_slice AS s USING (id);

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_slice_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(id LONG, name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  millicycles LONG, megacycles LONG) AS
SELECT _slice_columns!(), c.amount AS millicycles, c.amount / 1000000000 AS megacycles
FROM _sum_within_slices!(
  (SELECT id, max(ts, $ts) AS ts, overlap AS dur, utid
    FROM _rows_meeting!(thread_slice, $ts, $dur)),
  _cpu_runs_in!($ts, $dur), freq, (utid)) AS c
CROSS JOIN thread_slice AS s USING (id);
