-- name: busy_threads
-- title: Threads that ran for long
-- needs: sched
-- fires: total_ms >= 50
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  count(*) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(dur)) AS max_ms,
  at_max(ts, dur) AS _ts, max(dur) AS _dur, at_max(utid, dur) AS _utid,
  group_concat(DISTINCT utid) AS _sampled_utids
FROM window_state
WHERE state = 'Running'
GROUP BY family(thread)
