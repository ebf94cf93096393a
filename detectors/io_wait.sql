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
),
by_request AS (
  SELECT family(s.thread) AS pool, s.is_main, w.request, total(s.dur) AS dur
  FROM io_request_wait AS w CROSS JOIN window_state AS s USING (thread_state_id)
  WHERE s.io_wait = 1
  GROUP BY pool, s.is_main, w.request
)
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  sum(count) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(max_dur)) AS max_ms,
  0.0 AS running_ms, ms(total(dur)) AS waiting_ms,
  iif(is_main, 'main', 'background')
    || coalesce(' · ' || group_concat(blocked_function, ', ') FILTER (WHERE place <= 3), '')
    || coalesce(' · most for ' || (
      SELECT request FROM by_request AS r WHERE (r.pool, r.is_main) IS (f.pool, f.is_main)
      ORDER BY r.dur DESC, request LIMIT 1), '') AS detail,
  iif(is_main, 'main', 'background') AS role,
  at_max(ts, max_dur) AS _ts, max(max_dur) AS _dur, at_max(utid, max_dur) AS _utid
FROM by_function AS f
GROUP BY pool, is_main
