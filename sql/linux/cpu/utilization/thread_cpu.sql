-- The cycles that each thread ran on each CPU. Frequencies are in kHz.

INCLUDE PERFETTO MODULE linux.cpu.utilization.general;

CREATE PERFETTO TABLE cpu_cycles_per_thread_per_cpu AS
SELECT utid, cpu AS ucpu, cpu, _cycle_columns!(), _frequency_columns!()
FROM _cpu_runs
GROUP BY utid, cpu;

CREATE PERFETTO FUNCTION cpu_cycles_per_thread_per_cpu_in_interval(ts TIMESTAMP, dur LONG)
RETURNS TABLE(utid LONG, ucpu LONG, cpu LONG, millicycles LONG, megacycles LONG, runtime DURATION,
  min_freq LONG, max_freq LONG, avg_freq LONG) AS
SELECT utid, cpu AS ucpu, cpu, _cycle_columns!(), _frequency_columns!()
FROM _cpu_runs_in!($ts, $dur)
GROUP BY utid, cpu;
