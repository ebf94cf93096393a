-- How much of the CPUs each process took. Frequencies are in kHz.

INCLUDE PERFETTO MODULE linux.cpu.utilization.thread_cpu;
INCLUDE PERFETTO MODULE time.conversion;

CREATE PERFETTO FUNCTION cpu_process_utilization_per_period(interval LONG, upid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT *
FROM _cpu_avg_utilization_per_period!($interval,
  (SELECT ts, dur FROM thread CROSS JOIN _busy_sched USING (utid) WHERE upid = $upid));

CREATE PERFETTO FUNCTION cpu_process_utilization_per_second(upid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM cpu_process_utilization_per_period(1000000000, $upid);

CREATE PERFETTO FUNCTION cpu_process_utilization_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(upid LONG, process_name STRING, awake_dur LONG, awake_utilization DOUBLE,
  awake_unnormalized_utilization DOUBLE) AS
SELECT upid, process.name AS process_name, _awake_columns!($ts, $dur)
FROM _cpu_runs_in!($ts, $dur) CROSS JOIN thread USING (utid) CROSS JOIN process USING (upid)
GROUP BY upid;

CREATE PERFETTO TABLE cpu_cycles_per_process AS
SELECT upid, _cycle_columns!(), _frequency_columns!()
FROM thread CROSS JOIN _cpu_runs USING (utid)
WHERE upid IS NOT NULL
GROUP BY upid;

CREATE PERFETTO FUNCTION cpu_cycles_per_process_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(upid LONG, millicycles LONG, megacycles LONG, runtime DURATION,
  awake_runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT upid, _cycle_columns!(), sum(_monotonic_dur!(ts, dur)) AS awake_runtime,
  _frequency_columns!()
FROM _cpu_runs_in!($ts, $dur) CROSS JOIN thread USING (utid)
WHERE upid IS NOT NULL
GROUP BY upid;
