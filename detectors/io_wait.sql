-- name: io_wait
-- title: Threads waiting for the disk
-- needs: sched, io_flag
-- param: min_io_wait_ms = 20
-- identity: location, role
-- fires: total_ms >= :min_io_wait_ms
-- calibrate: min_io_wait_ms = top10(total_ms) * 1.5
WITH by_function AS (
  SELECT
    family(thread) AS pool, is_main, blocked_function, spelling(thread) AS thread,
    sum(count) AS count, total(total_dur) AS dur, max(max_dur) AS max_dur,
    at_max(_longest_ts, max_dur) AS ts, at_max(utid, max_dur) AS utid,
    row_number() OVER (
      PARTITION BY family(thread), is_main
      ORDER BY blocked_function IS NULL, total(total_dur) DESC, blocked_function
    ) AS place
  FROM window_state_group
  WHERE state IN ('D', 'DK') AND io_wait = 1
  GROUP BY pool, is_main, blocked_function
  ORDER BY pool, is_main, place
)
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  sum(count) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(max_dur)) AS max_ms,
  0.0 AS running_ms, ms(total(dur)) AS waiting_ms,
  iif(is_main, 'main', 'background')
    || coalesce(' · ' || group_concat(blocked_function, ', ') FILTER (WHERE place <= 3), '') AS detail,
  iif(is_main, 'main', 'background') AS role,
  at_max(ts, max_dur) AS _ts, max(max_dur) AS _dur, at_max(utid, max_dur) AS _utid
FROM by_function
GROUP BY pool, is_main
