-- name: monitor_contention
-- title: Threads waiting for the app's locks
-- needs: dalvik
-- param: name_glob = Lock contention on a monitor lock*
-- param: name_glob_alt = monitor contention with owner*
-- param: min_block_ms = 8
-- param: max_total_ms = 50
-- fires: max_ms >= :min_block_ms OR total_ms >= :max_total_ms
-- calibrate: min_block_ms = top10(max_ms) * 1.5
-- calibrate: max_total_ms = top10(total_ms) * 1.5
-- blind: (SELECT 'a native process has no Java runtime' FROM window_bounds WHERE process_name GLOB '/*' AND process_name NOT GLOB '*/app_process*' OR process_name = 'surfaceflinger')
--
-- The runtime may write both names for one wait, one inside the other. The outer one counts.
INCLUDE PERFETTO MODULE android._lock_waits;

SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  count(*) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(dur)) AS max_ms,
  ms(total(running(utid, ts, dur))) AS running_ms,
  ms(total(waiting(utid, ts, dur))) AS waiting_ms,
  at_max(name, dur) AS detail,
  max(is_unfinished) AS unfinished,
  at_max(slice_id, dur) AS _slice_id,
  group_concat(slice_id || ' ' || dur) AS _occurrences
FROM window_slice s
WHERE is_claimed = 1
  AND (name GLOB :name_glob OR name GLOB :name_glob_alt)
  AND EXISTS (
    SELECT 1 FROM slice wait LEFT JOIN slice parent ON parent.id = wait.parent_id
    WHERE wait.id = s.slice_id
      AND _is_lock_wait!(wait, :name_glob_alt, :name_glob)
      AND _is_lock_wait!(parent, :name_glob_alt, :name_glob) IS NOT 1
  )
GROUP BY family(thread)
