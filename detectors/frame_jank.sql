-- name: frame_jank
-- title: Late frames, and whose fault they were
-- needs: frames
-- param: min_overrun_ms = 4
-- param: min_frames = 3
-- param: frame_budget_ms = 16.67
-- fires: count >= :min_frames
-- calibrate: min_frames = top10(count) * 1.5
-- note: iif(EXISTS (SELECT 1 FROM _window_frames), NULL, 'the process drew no frame in the window')
--
-- The total and the longest are of the overruns: the time past each frame's deadline.
INCLUDE PERFETTO MODULE android.frames._deadlines;

WITH frame AS (
  SELECT slice_id, dur, jank_type, jank_tag, is_estimate, ui_dur, render_dur,
    coalesce(deadline, iif(is_estimate, ns(:frame_budget_ms), NULL)) AS deadline
  FROM _window_frames
)
SELECT
  CASE
    WHEN NOT is_estimate THEN jank_type
    WHEN ui_dur >= render_dur THEN 'Late frame, UI thread (estimate)'
    ELSE 'Late frame, RenderThread (estimate)'
  END AS location,
  count(*) AS count,
  ms(total(dur - deadline)) AS total_ms,
  ms(max(dur - deadline)) AS max_ms,
  printf('%s · %d of %d frames · longest %.1f ms',
         iif(is_estimate, printf('deadline %.1f ms', ms(deadline)), at_max(jank_tag, dur)),
         count(*), (SELECT count(*) FROM _window_frames), ms(max(dur))) AS detail,
  is_estimate AS estimate,
  at_max(slice_id, dur - deadline) AS _slice_id
FROM frame
WHERE jank_tag IS NOT 'No Jank' AND ms(dur - deadline) >= :min_overrun_ms
GROUP BY location
