-- How often and for how long each CPU was in each idle state.

INCLUDE PERFETTO MODULE linux.cpu.idle;

CREATE PERFETTO TABLE _cpu_idle_totals AS
SELECT cpu, idle, count(*) AS count, sum(dur) AS dur FROM cpu_idle_counters GROUP BY cpu, idle;

-- state counts from 1, as C-states do. idle_percent is of all the time that the CPU's state is
-- known.
CREATE PERFETTO TABLE cpu_idle_stats AS
SELECT cpu, idle + 1 AS state, count, dur, dur / count AS avg_dur,
  100.0 * dur / (SELECT sum(dur) FROM _cpu_idle_totals WHERE cpu = t.cpu) AS idle_percent
FROM _cpu_idle_totals AS t
WHERE idle >= 0;
