-- name: frame_jank
-- title: Late frames, and whose fault they were
-- needs: frames
-- param: min_overrun_ms = 4
-- param: min_frames = 3
-- param: bad_overrun_ms = 32
-- param: frame_budget_ms = 16.67
-- fires: _alike >= :min_frames OR _worst_ms >= :bad_overrun_ms OR _expired
-- calibrate: min_frames = top10(count) * 1.5
-- blind: iif(EXISTS (SELECT 1 FROM window_frame), NULL, 'the process drew no frame in the window')
-- note: iif(EXISTS (SELECT 1 FROM window_frame WHERE origin != 'slices' OR render_slice_id IS NOT NULL), NULL, 'no frame has a DrawFrame, so only the UI thread''s part is judged')
--
-- The total and the longest are of the overruns: the time past each frame's deadline. No
-- moment of a frame is more to blame than another, so an overrun is split as its whole frame is.
WITH frame AS (
  SELECT *, iif(is_assumed, ts + ns(:frame_budget_ms), deadline) AS due FROM window_frame
),
late AS (
  SELECT f.frame_id, f.slice_id, f.origin, f.jank_tag, f.is_expired, f.due - f.ts AS budget,
    max(f.ts_end - f.due, 0) AS overrun,
    max(min(f.ts_end, b.ts_end) - max(f.due, b.ts), 0) AS inside,
    f.running_dur, f.waiting_dur, min(f.ts_end, b.ts_end) - max(f.ts, b.ts) AS length,
    CASE
      WHEN f.origin = 'timeline' THEN f.jank_type
      WHEN f.origin = 'cadence' THEN 'Late buffer (estimate)'
      WHEN (SELECT dur FROM slice WHERE id = f.render_slice_id)
        > (SELECT dur FROM slice WHERE id = f.ui_slice_id)
        THEN 'Late frame, RenderThread (estimate)'
      ELSE 'Late frame, UI thread (estimate)'
    END AS location
  FROM frame AS f CROSS JOIN window_bounds AS b
  WHERE (f.is_late OR f.origin = 'slices')
    AND (f.is_expired OR ms(overrun) >= :min_overrun_ms AND inside > 0)
),
ranked AS (
  SELECT *, count(*) OVER (PARTITION BY jank_tag) AS alike,
    row_number() OVER (PARTITION BY location ORDER BY overrun DESC, frame_id) AS place
  FROM late
  ORDER BY location, place
)
SELECT location,
  count(*) AS count,
  ms(total(inside)) AS total_ms,
  ms(max(inside)) AS max_ms,
  ms(total(1.0 * inside * running_dur / length)) AS running_ms,
  ms(total(1.0 * inside * waiting_dur / length)) AS waiting_ms,
  printf('%s · %d of %d frames · worst: %s',
         coalesce(at_max(jank_tag, overrun), printf('deadline %.1f ms', ms(at_max(budget, overrun)))),
         count(*), (SELECT count(*) FROM window_frame),
         group_concat(
           printf('frame %d %s', frame_id,
                  iif(overrun, printf('+%.1f ms', ms(overrun)), 'expired')), ', ')
           FILTER (WHERE place <= 3)) AS detail,
  origin != 'timeline' AS estimate,
  max(alike) AS _alike,
  ms(max(overrun)) AS _worst_ms,
  max(is_expired) AS _expired,
  1 AS _is_frame,
  at_max(slice_id, overrun) AS _slice_id,
  group_concat(slice_id || ' ' || overrun) AS _occurrences
FROM ranked
GROUP BY location
