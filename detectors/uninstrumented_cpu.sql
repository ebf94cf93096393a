-- name: uninstrumented_cpu
-- title: CPU time that no slice explains
-- needs: sched | window_thread.running_dur
-- param: min_running_ms = 50
-- param: max_covered_pct = 50
-- fires: total_ms >= :min_running_ms AND 100 * covered_ms < :max_covered_pct * total_ms
-- calibrate: min_running_ms = top10(total_ms) * 1.5
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  sum(slice_count) AS count,
  ms(total(running_dur)) AS total_ms,
  ms(max(max_uncovered_dur)) AS max_ms,
  ms(total(running_dur)) AS running_ms, 0.0 AS waiting_ms,
  ms(total(covered_dur)) AS covered_ms,
  printf('%.1f%% of CPU outside slices', 100 - 100 * total(covered_dur) / total(running_dur)) AS detail,
  at_max(_longest_ts, max_uncovered_dur) AS _ts, max(max_uncovered_dur) AS _dur,
  at_max(utid, max_uncovered_dur) AS _utid,
  group_concat(utid) AS _sampled_utids
FROM window_thread
WHERE running_dur > 0
GROUP BY family(thread)
