-- The frames of android.frames.timeline, each with its deadline, for the detector frame_jank.
-- android_frames has only those with both a doFrame and a DrawFrame; a late frame needs neither.

INCLUDE PERFETTO MODULE android.frames.timeline;

-- A frame's longest layer says why it was late.
CREATE PERFETTO VIEW _timeline_deadlines AS
SELECT frame.upid, frame.ts, frame.dur, nullif(expected.dur, -1) AS deadline, layer.jank_type,
  layer.jank_tag, layer.id AS slice_id
FROM _actual_by_frame AS frame
CROSS JOIN actual_frame_timeline_slice AS layer ON layer.id = iif(
  frame.slice_count = 1,
  frame.id,
  (SELECT id FROM actual_frame_timeline_slice
   WHERE ts >= frame.ts AND +upid = frame.upid AND cast_int!(name) = frame.frame_id
     AND +dur = frame.dur
   ORDER BY ts LIMIT 1))
LEFT JOIN _expected_by_frame AS expected
  ON expected.frame_id = frame.frame_id AND expected.upid = frame.upid;

-- The median. A pause of over 100 ms between two ticks is a display at rest.
CREATE PERFETTO VIEW _vsync_period AS
WITH tick AS MATERIALIZED (
  SELECT period FROM (
    SELECT ts - lag(ts) OVER (ORDER BY ts) AS period
    FROM counter WHERE track_id IN (SELECT id FROM track WHERE name = 'VSYNC-app')
  )
  WHERE period BETWEEN 1 AND 100000000
)
SELECT period FROM tick ORDER BY period LIMIT 1 OFFSET (SELECT (count(*) - 1) / 2 FROM tick);

-- For processes that the timeline lacks. A draw that begins after its doFrame has ended is the
-- RenderThread's own animation. Without scheduler events a trace may not name its threads.
CREATE PERFETTO VIEW _estimated_deadlines AS
WITH part AS (
  SELECT id, upid, ts, dur AS ui_dur, 0 AS render_dur, ts + dur AS ts_end FROM _do_frames
  UNION ALL
  SELECT ui.id, ui.upid, ui.ts, ui.dur, draw.dur, draw.ts + draw.dur
  FROM _draws_by_order AS draw CROSS JOIN _do_frames AS ui ON ui.id = draw.do_frame_id
  WHERE draw.ts <= ui.ts + ui.dur AND draw.dur != -1
    AND coalesce(draw.thread_name, 'RenderThread') = 'RenderThread'
)
SELECT upid, ts, max(ts_end) - ts AS dur, (SELECT period FROM _vsync_period) AS deadline, ui_dur,
  sum(render_dur) AS render_dur, id AS slice_id
FROM part
WHERE ui_dur != -1
GROUP BY id;

-- The analysed process's frames that overlap the window. Only a detector can read it.
CREATE PERFETTO TABLE _window_frames AS
SELECT slice_id, f.dur, deadline, jank_type, jank_tag, 0 AS is_estimate, NULL AS ui_dur,
  NULL AS render_dur
FROM window_bounds AS b CROSS JOIN _timeline_deadlines AS f USING (upid)
WHERE f.ts < b.ts_end AND (f.ts + f.dur > b.ts OR f.dur = -1)
UNION ALL
SELECT slice_id, f.dur, deadline, NULL, NULL, 1, ui_dur, render_dur
FROM window_bounds AS b CROSS JOIN _estimated_deadlines AS f USING (upid)
WHERE f.ts < b.ts_end AND f.ts + f.dur > b.ts
  AND NOT EXISTS (SELECT 1 FROM _actual_by_frame WHERE upid = b.upid);
