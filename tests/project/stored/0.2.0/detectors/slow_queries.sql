-- name: slow_queries
-- title: Slow database queries
-- needs: slices
-- param: min_total_ms = 30
-- param: name_glob = db:*
-- identity: location, detail
-- fires: total_ms >= :min_total_ms
-- calibrate: min_total_ms = top10(total_ms) * 1.5
SELECT
  spelling(name) AS location,
  count(*) AS count,
  ms(sum(dur)) AS total_ms,
  ms(max(dur)) AS max_ms,
  spelling(thread) AS detail,
  at_max(slice_id, dur) AS _slice_id
FROM window_slice
WHERE name GLOB :name_glob AND NOT is_recursive
GROUP BY group_id
