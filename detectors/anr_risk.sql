-- name: anr_risk
-- title: Long stretches in which the main thread never idled
-- needs: sched | slices, main_thread
-- param: max_gap_ms = 2
-- param: min_stall_ms = 5000
-- fires: max_ms >= :min_stall_ms
-- blind: (SELECT printf('the window is shorter than a stall of %g ms', :min_stall_ms) FROM window_bounds WHERE ms(dur) < :min_stall_ms)
--
-- The numbers cover the stretches that reach min_stall_ms; where none does, the longest. Those
-- under a hundredth of it are an app's ordinary work, and are not even listed as below the gate.
WITH stretch AS (
  SELECT
    *,
    coalesce(longest_slice, 'uninstrumented work on the main thread') AS name,
    ms(dur) >= :min_stall_ms AS is_stall
  FROM main_thread_stretch
  WHERE dur >= ns(:min_stall_ms / 100.0)
    AND inner_gap <= ns(:max_gap_ms) AND outer_gap > ns(:max_gap_ms)
)
SELECT
  spelling(name) AS location,
  max(sum(is_stall), 1) AS count,
  ms(max(total(dur) FILTER (WHERE is_stall), max(dur))) AS total_ms,
  ms(max(dur)) AS max_ms,
  ms(coalesce(sum(running_dur) FILTER (WHERE is_stall), at_max(running_dur, dur))) AS running_ms,
  ms(coalesce(sum(dur - running_dur) FILTER (WHERE is_stall), at_max(dur - running_dur, dur)))
    AS waiting_ms,
  at_max(
    iif(running_dur IS NULL, '',
        printf('%.1f ms on CPU · %.1f ms runnable · %.1f ms neither · ', ms(running_dur),
               ms(runnable_dur), ms(dur - running_dur - runnable_dur)))
      || printf('%d slice%s', slice_count, iif(slice_count = 1, '', 's')),
    dur) AS detail,
  at_max(is_unfinished, dur) AS unfinished,
  at_max(ts, dur) AS _ts, max(dur) AS _dur, (SELECT main_utid FROM window_bounds) AS _utid,
  group_concat(ts || ' ' || dur) FILTER (WHERE is_stall) AS _occurrences
FROM stretch
GROUP BY family(name)
