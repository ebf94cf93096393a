-- When the device was awake, and when suspended.

INCLUDE PERFETTO MODULE intervals.fill_gaps;
INCLUDE PERFETTO MODULE intervals.overlap;

-- Pixel kernels have an event for just this. Among the steps of power/suspend_resume, the clock
-- jumps in syscore_resume after a suspend to RAM, and in timekeeping_freeze after one to idle.
CREATE PERFETTO TABLE _suspend_slices AS
WITH marked AS MATERIALIZED (
  SELECT s.ts, s.dur, k.name = 'Suspend/Resume Minimal' AS is_minimal
  FROM track AS k CROSS JOIN slice AS s ON s.track_id = k.id
  WHERE k.name IN ('Suspend/Resume Minimal', 'Suspend/Resume Latency') AND s.dur > 0
    AND (is_minimal OR s.name IN ('syscore_resume(0)', 'timekeeping_freeze(0)'))
)
SELECT ts, dur FROM marked WHERE is_minimal = (SELECT max(is_minimal) FROM marked);

CREATE PERFETTO TABLE _suspends AS
SELECT ts, dur, 'suspended' AS power_state, sum(dur) OVER (ORDER BY ts) - dur AS earlier_dur
FROM interval_merge_overlapping!(_suspend_slices, 0)
ORDER BY ts;

CREATE PERFETTO TABLE android_suspend_state AS
SELECT ts, dur, coalesce(power_state, 'awake') AS power_state, 0 AS machine_id
FROM _intervals_fill_gaps!((), (power_state),
  (SELECT ts, dur, power_state FROM _suspends UNION ALL SELECT NULL, NULL, NULL))
ORDER BY ts;

CREATE PERFETTO MACRO _suspended_before(ts Expr) RETURNS Expr AS
coalesce(
  (SELECT z.earlier_dur + min($ts - z.ts, z.dur) FROM _suspends AS z
   WHERE z.ts <= $ts ORDER BY z.ts DESC LIMIT 1),
  0);

-- The part of a slice's dur in which the device was awake.
CREATE PERFETTO MACRO _awake_dur(slice Expr) RETURNS Expr AS
iif($slice.dur > 0 AND EXISTS (SELECT 1 FROM _suspends),
  $slice.dur - _suspended_before!($slice.ts + $slice.dur) + _suspended_before!($slice.ts),
  $slice.dur);
