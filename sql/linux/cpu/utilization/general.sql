-- What the other modules of this folder build on. Time on the idle task is never counted, nor is a
-- turn on a CPU that the trace does not see end.

INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE linux.cpu.frequency;

CREATE PERFETTO VIEW _busy_sched AS
SELECT ts, dur, cpu, utid FROM sched WHERE utid != 0 AND dur != -1;

CREATE PERFETTO VIEW _cpu_speed AS SELECT ts, dur, cpu, freq FROM cpu_frequency_counters;

-- Turns on a CPU, cut wherever its frequency changed. freq is NULL where it is unknown.
CREATE VIRTUAL TABLE _cpu_runs
USING SPAN_LEFT_JOIN(_busy_sched PARTITIONED cpu, _cpu_speed PARTITIONED cpu);

-- Their parts within an interval.
CREATE PERFETTO MACRO _cpu_runs_in(from_ts Expr, length Expr) RETURNS TableOrSubquery AS (
  SELECT max(ts, $from_ts) AS ts, overlap AS dur, cpu, utid, freq
  FROM _rows_meeting!(_cpu_runs, $from_ts, $length)
);

-- The time outside suspend, in which the monotonic clock stands still.
CREATE PERFETTO MACRO _monotonic_dur(from_ts Expr, length Expr) RETURNS Expr AS
coalesce(to_monotonic($from_ts + $length) - to_monotonic($from_ts), $length);

-- Result columns over a group of runs. Nanoseconds by kHz are millionths of a cycle.
CREATE PERFETTO MACRO _cycle_columns() RETURNS _ProjectionFragment AS
sum(dur * freq / 1000) AS millicycles, sum(dur * freq / 1000) / 1000000000 AS megacycles,
  sum(dur) AS runtime;

-- The mean is over the whole microseconds at a known frequency, which could round it past the
-- extremes.
CREATE PERFETTO MACRO _frequency_columns() RETURNS _ProjectionFragment AS
min(freq) AS min_freq, max(freq) AS max_freq,
  max(min(sum(dur * freq / 1000) / (sum(dur * (freq IS NOT NULL)) / 1000), max(freq)), min(freq))
    AS avg_freq;

CREATE PERFETTO FUNCTION _cpu_count() RETURNS LONG AS SELECT max(cpu) + 1 FROM sched;

CREATE PERFETTO MACRO _awake_columns(from_ts Expr, length Expr) RETURNS _ProjectionFragment AS
sum(_monotonic_dur!(ts, dur)) AS awake_dur,
  round(100.0 * sum(_monotonic_dur!(ts, dur)) / _monotonic_dur!($from_ts, $length)
    / _cpu_count(), 2) AS awake_utilization,
  round(100.0 * sum(_monotonic_dur!(ts, dur)) / _monotonic_dur!($from_ts, $length), 2)
    AS awake_unnormalized_utilization;

-- (ts, utilization, unnormalized_utilization) for each period in which any of the turns ran.
-- Periods begin at multiples of their length. The first figure is a share of all CPUs, and the
-- second a number of CPUs.
CREATE PERFETTO MACRO _cpu_avg_utilization_per_period(period Expr, turns TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT ts, 1.0 * busy / $period / _cpu_count() AS utilization,
    1.0 * busy / $period AS unnormalized_utilization
  FROM _operate!(('sum_periods', $period, _input!((0, ts, dur, 0), (), $turns)), (ts, busy), ())
);
