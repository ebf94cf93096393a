-- The time in each idle state between two polls of sysfs. C0 is the time in none, and times are in
-- microseconds.

CREATE PERFETTO TABLE _idle_state_track AS
SELECT id, cpu, extract_arg(dimension_arg_set_id, 'state') AS state
FROM _track
WHERE type = 'cpu_idle_state';

CREATE PERFETTO TABLE _idle_residency AS
SELECT c.ts, k.state, k.cpu, c.value - lag(c.value) OVER poll AS total_residency,
  (c.ts - lag(c.ts) OVER poll) / 1000 AS time_slice
FROM _idle_state_track AS k CROSS JOIN counter AS c ON c.track_id = k.id
WINDOW poll AS (PARTITION BY k.id ORDER BY c.ts);

-- The kernel adds a stay to its total when it ends, so one may exceed the time between two polls.
CREATE PERFETTO TABLE linux_per_cpu_idle_time_in_state_counters AS
SELECT ts, 0 AS machine_id, state, cpu,
  min(100.0, 100.0 * total_residency / time_slice) AS idle_percentage, total_residency, time_slice
FROM (
  SELECT * FROM _idle_residency
  UNION ALL
  SELECT ts, 'C0', cpu, max(0.0, max(time_slice) - sum(total_residency)), max(time_slice)
  FROM _idle_residency
  GROUP BY ts, cpu
)
WHERE time_slice IS NOT NULL;

CREATE PERFETTO TABLE linux_cpu_idle_time_in_state_counters AS
SELECT ts, machine_id, state, avg(idle_percentage) AS idle_percentage,
  sum(total_residency) AS total_residency, sum(time_slice) AS time_slice
FROM linux_per_cpu_idle_time_in_state_counters
GROUP BY ts, state;
