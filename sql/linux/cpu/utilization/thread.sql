-- How much of the CPUs each thread took. Frequencies are in kHz.

INCLUDE PERFETTO MODULE linux.cpu.utilization.thread_cpu;
INCLUDE PERFETTO MODULE time.conversion;

CREATE PERFETTO FUNCTION cpu_thread_utilization_per_period(interval LONG, utid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT *
FROM _cpu_avg_utilization_per_period!($interval, (SELECT * FROM _busy_sched WHERE utid = $utid));

CREATE PERFETTO FUNCTION cpu_thread_utilization_per_second(utid LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM cpu_thread_utilization_per_period(1000000000, $utid);

CREATE PERFETTO FUNCTION cpu_thread_utilization_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(upid LONG, utid LONG, thread_name STRING, awake_dur LONG, awake_utilization DOUBLE,
  awake_unnormalized_utilization DOUBLE) AS
SELECT upid, utid, name AS thread_name, _awake_columns!($ts, $dur)
FROM _cpu_runs_in!($ts, $dur) CROSS JOIN thread USING (utid)
GROUP BY utid;

CREATE PERFETTO TABLE cpu_cycles_per_thread AS
SELECT utid, _cycle_columns!(), _frequency_columns!() FROM _cpu_runs GROUP BY utid;

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(utid LONG, millicycles LONG, megacycles LONG, runtime DURATION,
  awake_runtime DURATION, min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT utid, _cycle_columns!(), sum(_monotonic_dur!(ts, dur)) AS awake_runtime,
  _frequency_columns!()
FROM _cpu_runs_in!($ts, $dur)
GROUP BY utid;
