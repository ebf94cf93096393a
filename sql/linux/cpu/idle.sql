-- Each CPU's idle state over time.

INCLUDE PERFETTO MODULE counters.intervals;

-- idle is -1 while the CPU is active, which the kernel reports as 2^32 - 1. Greater is deeper.
CREATE PERFETTO TABLE cpu_idle_counters AS
SELECT c.id, c.track_id, c.ts, c.dur, iif(c.value = 0xffffffff, -1, cast_int!(c.value)) AS idle,
  k.cpu
FROM counter_leading_intervals!(_counters_of!(
  (SELECT id FROM cpu_counter_track WHERE name = 'cpuidle'))) AS c
CROSS JOIN _track AS k ON k.id = c.track_id;
