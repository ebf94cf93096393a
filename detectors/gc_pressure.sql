-- name: gc_pressure
-- title: Garbage collection that is frequent or stalls threads
-- needs: dalvik
-- param: name_glob = *GC
-- param: name_glob_alt = GC: Wait For Completion*
-- param: name_glob_alt2 = WaitForGcToComplete*
-- param: max_events = 15
-- param: max_total_ms = 120
-- param: min_stall_ms = 16
-- identity: location, detail
-- fires: count >= :max_events OR total_ms >= :max_total_ms OR (_is_stall AND total_ms >= :min_stall_ms)
-- calibrate: max_events = top10(count) * 1.5
-- calibrate: max_total_ms = top10(total_ms) * 1.5
-- blind: (SELECT 'a native process has no Java runtime' FROM window_bounds WHERE process_name GLOB '/*' AND process_name NOT GLOB '*/app_process*' OR process_name = 'surfaceflinger')
--
-- A stall overlaps the cycle that it waits for, so the two are never added.
WITH collection AS (
  SELECT *, name GLOB :name_glob_alt OR name GLOB :name_glob_alt2 AS is_stall
  FROM window_slice
  WHERE is_claimed = 1 AND is_recursive = 0 AND (is_stall OR name GLOB :name_glob)
)
SELECT
  spelling(name) AS location,
  count(*) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(dur)) AS max_ms,
  ms(total(running(utid, ts, dur))) AS running_ms,
  ms(total(waiting(utid, ts, dur))) AS waiting_ms,
  spelling(thread) AS detail,
  max(is_unfinished) AS unfinished,
  max(is_stall) AS _is_stall,
  at_max(slice_id, dur) AS _slice_id,
  group_concat(slice_id || ' ' || dur) AS _occurrences
FROM collection c
-- What looks like a cycle inside another is one of its phases.
WHERE is_stall OR NOT EXISTS (
  SELECT 1 FROM window_slice p WHERE p.id = c.parent_id AND p.name GLOB :name_glob
)
GROUP BY family(name), family(thread)
