-- name: main_thread_waits
-- title: App threads that the main thread waited for
-- needs: main_thread, sched, wakers
-- param: lock_glob = *contention*
-- param: min_total_ms = 16
-- fires: total_ms >= :min_total_ms
-- calibrate: min_total_ms = top10(total_ms) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM window_thread WHERE NOT is_main), NULL, 'the trace shows no other thread of this process')
--
-- Lock and binder waits have detectors of their own. RenderThread and the binder threads wake the
-- main thread for every frame and callback, which is no news.
WITH by_slice AS (
  SELECT
    family(waker) AS pool, spelling(waker) AS waker, is_idle, spelling(slice) AS slice,
    count(*) AS count, total(dur) AS dur, max(dur) AS max_dur, at_max(ts, dur) AS ts,
    group_concat(ts || ' ' || dur) AS occurrences
  FROM main_thread_sleep
  WHERE waker_in_process = 1 AND state = 'S' AND NOT is_polling
    AND waker != 'RenderThread' AND waker NOT GLOB '[Bb]inder[:_]*'
    AND (slice IS NULL OR (slice NOT GLOB :lock_glob AND slice NOT GLOB 'binder transaction*'))
  GROUP BY pool, is_idle, iif(is_idle, NULL, family(slice))
),
by_waker AS (
  SELECT
    spelling(waker) AS waker, sum(count) AS count, total(dur) AS dur, max(max_dur) AS max_dur,
    at_max(ts, max_dur) AS ts, group_concat(occurrences) AS occurrences,
    round(100 * (total(dur) FILTER (WHERE is_idle)) / total(dur)) AS idle_pct,
    'blocked in ' || (at_max(slice, dur) FILTER (WHERE NOT is_idle)) AS blocked
  FROM by_slice
  GROUP BY pool
)
SELECT
  waker AS location,
  1 AS _is_thread,
  count,
  ms(dur) AS total_ms,
  ms(max_dur) AS max_ms,
  0.0 AS running_ms, ms(dur) AS waiting_ms,
  CASE idle_pct
    WHEN 100 THEN 'idle'
    WHEN 0 THEN blocked
    ELSE printf('%s %d%% · idle %d%%', blocked, 100 - idle_pct, idle_pct)
  END AS detail,
  ts AS _ts, max_dur AS _dur, (SELECT main_utid FROM window_bounds) AS _utid,
  occurrences AS _occurrences
FROM by_waker
