-- name: composables
-- title: The app's composables that hold the time
-- needs: composable_names, main_thread
-- param: name_glob = * ([A-Za-z]*.kt:[0-9]*)
-- param: min_self_ms = 8
-- fires: self_ms >= :min_self_ms
-- calibrate: min_self_ms = top10(self_ms) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM main_thread_composable), NULL, 'none of the app''s own composables ran on the main thread in the window')
--
-- Library composables stay in the self time of the app's own that called them.
WITH by_occasion AS (
  SELECT
    name,
    CASE
      WHEN NOT in_pass THEN 'elsewhere'
      WHEN pass_parent IS NULL OR pass_parent IN ('traversal', 'Compose:initializeView')
        THEN 'in a first composition'
      WHEN pass_parent = 'Recomposer:recompose' THEN 'in a frame'
      WHEN pass_parent GLOB 'AndroidOwner:*' THEN 'during measure'
      ELSE 'elsewhere'
    END AS occasion,
    count(*) FILTER (WHERE NOT is_recursive) AS count,
    total(dur) FILTER (WHERE NOT is_recursive) AS dur,
    max(dur) AS max_dur,
    at_max(slice_id, dur) AS slice_id,
    group_concat(slice_id || ' ' || self_dur) AS occurrences,
    total(self_dur) AS self_dur,
    total(self_running_dur) AS running_dur,
    total(self_waiting_dur) AS waiting_dur,
    max(is_unfinished) AS is_unfinished
  FROM main_thread_composable
  WHERE name GLOB :name_glob
  GROUP BY name, occasion
  ORDER BY name, count DESC, occasion
)
SELECT
  name AS location,
  sum(count) AS count,
  ms(total(dur)) AS total_ms,
  ms(max(max_dur)) AS max_ms,
  ms(total(running_dur)) AS running_ms,
  ms(total(waiting_dur)) AS waiting_ms,
  ms(total(self_dur)) AS self_ms,
  group_concat(count || ' ' || occasion, ', ') FILTER (WHERE count > 0) AS detail,
  max(is_unfinished) AS unfinished,
  at_max(slice_id, max_dur) AS _slice_id,
  group_concat(occurrences) AS _occurrences
FROM by_occasion
GROUP BY name
