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
--
-- A row names the server and the method that took most of its time.
WITH by_callee AS (
  SELECT
    family(thread) AS pool, is_main, binder_server(slice_id) AS server,
    binder_method(slice_id) AS method, spelling(thread) AS thread, count(*) AS count,
    total(dur) AS dur, max(dur) AS max_dur, total(running(utid, ts, dur)) AS ran,
    total(waiting(utid, ts, dur)) AS waited, max(is_unfinished) AS is_unfinished,
    at_max(slice_id, dur) AS slice_id, group_concat(slice_id || ' ' || dur) AS occurrences
  FROM window_slice
  WHERE is_claimed = 1 AND is_recursive = 0 AND name GLOB :name_glob AND name NOT GLOB :skip_glob
  GROUP BY pool, is_main, server, method
)
SELECT
  spelling(thread) AS location,
  1 AS _is_thread,
  sum(count) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(max_dur)) AS max_ms,
  ms(total(ran)) AS running_ms,
  ms(total(waited)) AS waiting_ms,
  iif(is_main, 'main thread', 'background') AS detail,
  at_max(server, dur) AS server,
  at_max(method, dur) AS method,
  ms(max(dur)) AS server_ms,
  max(is_unfinished) AS unfinished,
  at_max(slice_id, max_dur) AS _slice_id,
  group_concat(occurrences) AS _occurrences
FROM by_callee
GROUP BY pool, is_main
