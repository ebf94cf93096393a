-- The cycles that a thread ran during each of its slices. They are NULL unless it was on a CPU
-- of known frequency for all of the slice.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;
INCLUDE PERFETTO MODULE slices._overlaps;

CREATE PERFETTO TABLE _slice_cycles AS
SELECT id, dur, amount FROM _sum_within_slices!(_slice_of_thread, _cpu_runs, freq, (utid));

CREATE PERFETTO VIEW cpu_cycles_per_thread_slice AS
SELECT _slice_columns!(), c.amount AS millicycles, c.amount / 1000000000 AS megacycles
FROM thread_slice AS s LEFT JOIN _slice_cycles AS c ON c.id = s.id AND +c.dur = s.dur;

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_slice_in_interval(ts TIMESTAMP, dur DURATION)
RETURNS TABLE(id LONG, name STRING, utid LONG, thread_name STRING, upid LONG, process_name STRING,
  millicycles LONG, megacycles LONG) AS
WITH within AS (SELECT * FROM thread_slice WHERE ts < $ts + $dur AND ts + dur > $ts AND dur > 0)
SELECT _slice_columns!(), c.amount AS millicycles, c.amount / 1000000000 AS megacycles
FROM within AS s
LEFT JOIN _sum_within_slices!(within, _cpu_runs_in!($ts, $dur), freq, (utid)) AS c
  ON c.id = s.id AND c.dur = min(s.ts + s.dur, $ts + $dur) - max(s.ts, $ts);
