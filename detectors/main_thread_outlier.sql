-- name: main_thread_outlier
-- title: Main-thread work that was far slower than usual
-- needs: slices, main_thread
-- param: min_occurrences = 5
-- param: factor = 4
-- param: min_abs_ms = 40
-- fires: max_ms >= :min_abs_ms
-- calibrate: min_abs_ms = top10(max_ms) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM window_slice_group WHERE is_main = 1 AND nonzero_count >= :min_occurrences), NULL, printf('no slice occurs %d times on the main thread', :min_occurrences))
--
-- The numbers cover the outliers only. Where none reaches min_abs_ms they cover the worst, so
-- that a comparison has something to set against one that does.
WITH uneven AS (
  SELECT
    id, name, nonzero_count, median_dur, max_dur,
    max(ms(:factor * median_dur), min(:min_abs_ms, ms(max_dur))) AS least_ms
  FROM window_slice_group
  WHERE is_main = 1 AND is_idle = 0 AND nonzero_count >= :min_occurrences
    AND ms(max_dur) >= ms(:factor * median_dur)
)
SELECT
  g.name AS location,
  count(*) AS count,
  ms(total(s.dur)) AS total_ms,
  ms(g.max_dur) AS max_ms,
  ms(total(running(s.utid, s.ts, s.dur))) AS running_ms,
  ms(total(waiting(s.utid, s.ts, s.dur))) AS waiting_ms,
  printf('median %.*f ms of %d · worst %.1f×', iif(g.median_dur < ns(1), 2, 1), ms(g.median_dur),
         g.nonzero_count, 1.0 * g.max_dur / g.median_dur) AS detail,
  max(s.is_unfinished) AS unfinished,
  at_max(s.slice_id, s.dur) AS _slice_id,
  group_concat(s.slice_id || ' ' || s.dur) AS _occurrences
FROM uneven g
CROSS JOIN window_slice s ON s.group_id = g.id AND s.dur >= ns(g.least_ms - 0.0005)
WHERE s.is_recursive = 0
GROUP BY g.id
