-- An app's frames: the UI thread's part, the RenderThread's, and the frame timeline's slices.

INCLUDE PERFETTO MODULE slices.with_context;

-- The second word of the name is the vsync id, which is -1 for an invalid frame.
CREATE PERFETTO MACRO _slices_with_frame_id(name_glob Expr) RETURNS TableOrSubquery AS (
  SELECT id, cast_int!(str_split(name, ' ', 1)) AS frame_id, utid, upid, ts
  FROM thread_slice
  WHERE name GLOB $name_glob AND frame_id NOT IN (0, -1)
);

CREATE PERFETTO TABLE android_frames_choreographer_do_frame AS
SELECT id, frame_id, utid AS ui_thread_utid, upid, ts
FROM _slices_with_frame_id!('Choreographer#doFrame*')
ORDER BY id;

CREATE PERFETTO TABLE android_frames_draw_frame AS
SELECT id, frame_id, utid AS render_thread_utid, upid
FROM _slices_with_frame_id!('DrawFrame*')
ORDER BY id;

-- A frame has a timeline slice for each layer that it draws.
CREATE PERFETTO MACRO _timeline_by_frame(slices TableOrSubquery) RETURNS TableOrSubquery AS
SELECT cast_int!(name) AS frame_id, upid, min(id) AS id, min(ts) AS ts, max(dur) AS dur,
  count(*) AS slice_count
FROM $slices
GROUP BY frame_id, upid;

CREATE PERFETTO TABLE _actual_by_frame AS _timeline_by_frame!(actual_frame_timeline_slice);
CREATE PERFETTO TABLE _expected_by_frame AS _timeline_by_frame!(expected_frame_timeline_slice);

CREATE PERFETTO TABLE _draws_by_frame AS
SELECT d.frame_id, d.upid, min(d.id) AS id, min(d.render_thread_utid) AS utid,
  max(s.ts + s.dur) AS ts_end, count(*) AS slice_count
FROM android_frames_draw_frame AS d CROSS JOIN slice AS s USING (id)
GROUP BY d.frame_id, d.upid;

-- As in Perfetto, upid is the expected slice's, and so NULL for a frame that has none.
CREATE PERFETTO TABLE _frames_by_vsync AS
SELECT ui.frame_id,
  coalesce(actual.ts, ui.ts) AS ts,
  coalesce(actual.dur, draw.ts_end - ui.ts) AS dur,
  ui.id AS do_frame_id,
  draw.id AS draw_frame_id,
  actual.id AS actual_frame_timeline_id,
  expected.id AS expected_frame_timeline_id,
  draw.utid AS render_thread_utid,
  ui.ui_thread_utid,
  coalesce(actual.slice_count, 0) AS actual_frame_timeline_count,
  1 AS expected_frame_timeline_count,
  draw.slice_count AS draw_frame_count,
  expected.upid,
  process.name AS process_name
FROM (
  SELECT frame_id, upid, min(id) AS id, ts, ui_thread_utid
  FROM android_frames_choreographer_do_frame
  GROUP BY frame_id, upid
) AS ui
CROSS JOIN _draws_by_frame AS draw USING (frame_id, upid)
CROSS JOIN process USING (upid)
LEFT JOIN _actual_by_frame AS actual USING (frame_id, upid)
LEFT JOIN _expected_by_frame AS expected USING (frame_id, upid);

-- One that never ended has lost its end, and what seems to lie inside it does not.
CREATE PERFETTO MACRO _outermost_slices(name_glob Expr) RETURNS TableOrSubquery AS (
  SELECT * FROM thread_slice AS s
  WHERE name GLOB $name_glob
    AND NOT EXISTS (SELECT 1 FROM ancestor_slice(s.id) WHERE name GLOB $name_glob AND dur != -1)
);

CREATE PERFETTO TABLE _do_frames AS
SELECT id, ts, dur, name, utid, upid, process_name
FROM _outermost_slices!('Choreographer#doFrame*')
WHERE is_main_thread = 1
ORDER BY ts;

-- Without vsync ids, as before Android 12, a DrawFrame belongs to the last doFrame before it.
CREATE PERFETTO VIEW _draws_by_order AS
SELECT id, ts, dur, name, utid, thread_name,
  (SELECT id FROM _do_frames WHERE upid = draw.upid AND ts <= draw.ts ORDER BY ts DESC LIMIT 1)
    AS do_frame_id
FROM _outermost_slices!('DrawFrame*') AS draw;

CREATE PERFETTO TABLE _frames_by_order AS
SELECT row_number() OVER (ORDER BY ui.id, draw.id) AS frame_id,
  ui.ts,
  max(draw.ts + draw.dur) OVER (PARTITION BY ui.id) - ui.ts AS dur,
  ui.id AS do_frame_id,
  draw.id AS draw_frame_id,
  NULL AS actual_frame_timeline_id,
  NULL AS expected_frame_timeline_id,
  draw.utid AS render_thread_utid,
  ui.utid AS ui_thread_utid,
  0 AS actual_frame_timeline_count,
  1 AS expected_frame_timeline_count,
  1 AS draw_frame_count,
  ui.upid,
  ui.process_name
FROM _draws_by_order AS draw CROSS JOIN _do_frames AS ui ON ui.id = draw.do_frame_id
WHERE draw.name = 'DrawFrame' AND ui.name = 'Choreographer#doFrame';

CREATE PERFETTO TABLE android_frames AS
SELECT * FROM _frames_by_vsync WHERE EXISTS (SELECT 1 FROM actual_frame_timeline_slice)
UNION ALL
SELECT * FROM _frames_by_order WHERE NOT EXISTS (SELECT 1 FROM actual_frame_timeline_slice)
ORDER BY ts, frame_id;
