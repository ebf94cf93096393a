-- name: main_thread_block
-- title: Where the main thread's time went
-- needs: slices, main_thread
-- param: min_slice_ms = 16
-- fires: self_ms >= :min_slice_ms
-- calibrate: min_slice_ms = top10(self_ms) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM window_slice_group WHERE is_main = 1), NULL, 'the main thread has no slices in the window')
--
-- By self time, so that a slow slice is reported once and not with each of its parents.
SELECT
  name AS location,
  count,
  ms(total_dur) AS total_ms,
  ms(max_dur) AS max_ms,
  ms(self_running_dur) AS running_ms,
  ms(self_waiting_dur) AS waiting_ms,
  ms(self_dur) AS self_ms,
  thread AS detail,
  is_unfinished AS unfinished,
  id AS _group_id,
  _longest_slice_id AS _slice_id
FROM window_slice_group
WHERE is_main = 1 AND is_idle = 0
