-- name: main_thread_kernel_waits
-- title: App threads that held the main thread in the kernel
-- needs: main_thread, sched, wakers, io_flag
-- param: min_total_ms = 16
-- fires: total_ms >= :min_total_ms
-- calibrate: min_total_ms = top10(total_ms) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM window_thread WHERE NOT is_main), NULL, 'the trace shows no other thread of this process')
--
-- An uninterruptible sleep that is not I/O and that a sibling thread ends is a kernel lock which
-- that thread held, often the one on the memory map.
WITH wait AS MATERIALIZED (
  SELECT family(waker) AS pool, waker, waker_slice, slice, blocked_function, ts, dur
  FROM main_thread_sleep
  WHERE waker_in_process = 1 AND state IN ('D', 'DK')
    -- sched_stat_iowait marks only the sleeps that are I/O.
    AND coalesce(io_wait, EXISTS (SELECT 1 FROM thread_state WHERE io_wait = 0)) = 0
),
share AS (
  SELECT pool, 'waker' AS side, spelling(waker_slice) AS name, total(dur) AS dur
  FROM wait GROUP BY pool, family(waker_slice)
  UNION ALL
  SELECT pool, 'main', spelling(slice), total(dur) FROM wait GROUP BY pool, family(slice)
  UNION ALL
  SELECT pool, 'kernel', blocked_function, total(dur)
  FROM wait WHERE blocked_function IS NOT NULL GROUP BY pool, blocked_function
),
commonest AS (
  SELECT
    pool,
    at_max(name, dur) FILTER (WHERE side = 'waker') AS waker_slice,
    max(dur) FILTER (WHERE side = 'waker') AS waker_dur,
    at_max(name, dur) FILTER (WHERE side = 'main') AS main_slice,
    max(dur) FILTER (WHERE side = 'main') AS main_dur,
    at_max(name, dur) FILTER (WHERE side = 'kernel') AS kernel_function
  FROM share
  GROUP BY pool
)
SELECT
  spelling(w.waker) AS location,
  1 AS _is_thread,
  count(*) AS count,
  ms(total(w.dur)) AS total_ms,
  ms(max(w.dur)) AS max_ms,
  0.0 AS running_ms, ms(total(w.dur)) AS waiting_ms,
  printf('waker in %s %.0f%% · main thread in %s %.0f%%',
         coalesce(c.waker_slice, 'no slice'), 100 * c.waker_dur / total(w.dur),
         coalesce(c.main_slice, 'no slice'), 100 * c.main_dur / total(w.dur))
    || coalesce(' · ' || c.kernel_function, '') AS detail,
  at_max(w.ts, w.dur) AS _ts, max(w.dur) AS _dur, (SELECT main_utid FROM window_bounds) AS _utid,
  group_concat(w.ts || ' ' || w.dur) AS _occurrences
FROM wait w
JOIN commonest c USING (pool)
GROUP BY pool
