-- name: binder_txn
-- title: Time spent in synchronous binder calls
-- needs: binder_driver
-- param: name_glob = binder transaction*
-- param: skip_glob = *async*
-- param: min_txn_ms = 10
-- param: max_total_ms = 50
-- identity: location, detail
-- fires: max_ms >= :min_txn_ms OR total_ms >= :max_total_ms
-- calibrate: min_txn_ms = top10(max_ms) * 1.5
-- calibrate: max_total_ms = top10(total_ms) * 1.5
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  count(*) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(dur)) AS max_ms,
  iif(is_main, 'main thread', 'background') AS detail,
  max(is_unfinished) AS unfinished,
  at_max(slice_id, dur) AS _slice_id
FROM window_slice
WHERE is_claimed = 1 AND is_recursive = 0 AND name GLOB :name_glob AND name NOT GLOB :skip_glob
GROUP BY family(thread), is_main
