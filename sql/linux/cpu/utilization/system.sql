-- How busy the CPUs were, and how many cycles they ran. Frequencies are in kHz.

INCLUDE PERFETTO MODULE linux.cpu.utilization.thread_cpu;
INCLUDE PERFETTO MODULE time.conversion;

CREATE PERFETTO FUNCTION cpu_utilization_per_period(interval LONG)
RETURNS TABLE(ts TIMESTAMP, utilization DOUBLE, unnormalized_utilization DOUBLE) AS
SELECT * FROM _cpu_avg_utilization_per_period!($interval, _busy_sched);

CREATE PERFETTO TABLE cpu_utilization_per_second AS
SELECT * FROM cpu_utilization_per_period(1000000000);

CREATE PERFETTO FUNCTION cpu_utilization_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(awake_dur LONG, awake_utilization DOUBLE, awake_unnormalized_utilization DOUBLE) AS
SELECT _awake_columns!($ts, $dur) FROM _cpu_runs_in!($ts, $dur);

CREATE PERFETTO TABLE cpu_cycles AS
SELECT _cycle_columns!(), _frequency_columns!() FROM _cpu_runs;

CREATE PERFETTO FUNCTION cpu_cycles_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(millicycles LONG, megacycles LONG, runtime DURATION, awake_runtime DURATION,
  min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT _cycle_columns!(), sum(_monotonic_dur!(ts, dur)) AS awake_runtime, _frequency_columns!()
FROM _cpu_runs_in!($ts, $dur);

CREATE PERFETTO TABLE cpu_cycles_per_cpu AS
SELECT cpu AS ucpu, cpu, _cycle_columns!(), _frequency_columns!() FROM _cpu_runs GROUP BY cpu;

CREATE PERFETTO FUNCTION cpu_cycles_per_cpu_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(ucpu LONG, cpu LONG, millicycles LONG, megacycles LONG, runtime DURATION,
  min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT cpu AS ucpu, cpu, _cycle_columns!(), _frequency_columns!()
FROM _cpu_runs_in!($ts, $dur)
GROUP BY cpu;
