-- name: runnable_starvation
-- title: Threads that were ready to run and had no CPU
-- needs: sched
-- param: min_runnable_ms = 20
-- identity: location, detail
-- fires: total_ms >= :min_runnable_ms
-- calibrate: min_runnable_ms = top10(total_ms) * 1.5
-- note: iif(recorded('wakers'), NULL, 'without wakeup events only preempted threads are seen; record sched/sched_waking')
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  sum(count) AS count,
  ms(total(total_dur)) AS total_ms,
  ms(max(max_dur)) AS max_ms,
  0.0 AS running_ms, ms(total(total_dur)) AS waiting_ms,
  'state ' || state AS detail,
  state AS _state,
  at_max(_longest_ts, max_dur) AS _ts, max(max_dur) AS _dur, at_max(utid, max_dur) AS _utid
FROM window_state_group
WHERE state IN ('R', 'R+')
GROUP BY family(thread), state
