-- An app's frames: the UI thread's part, the RenderThread's, and the frame timeline's slices.

INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO TABLE _frame_reuse AS SELECT slice_id, reuse FROM _frame_reuses ORDER BY slice_id;

-- How often the slice's process has had its vsync id before, as in joined recordings.
CREATE PERFETTO MACRO _reuse_of(slice Expr) RETURNS Expr AS
coalesce((SELECT reuse FROM _frame_reuse WHERE slice_id = $slice.id), 0);

-- The second word of the name is the vsync id, which is -1 for an invalid frame.
CREATE PERFETTO MACRO _slices_with_frame_id(name_glob Expr) RETURNS TableOrSubquery AS
SELECT id, cast_int!(str_split(name, ' ', 1)) AS frame_id, _reuse_of!(s) AS reuse,
  utid, upid, ts, dur
FROM thread_slice AS s
WHERE name GLOB $name_glob AND frame_id NOT IN (0, -1)
ORDER BY id;

CREATE PERFETTO TABLE _do_frame_slices AS _slices_with_frame_id!('Choreographer#doFrame*');
CREATE PERFETTO TABLE _draw_slices AS _slices_with_frame_id!('DrawFrame*');

CREATE PERFETTO VIEW android_frames_choreographer_do_frame AS
SELECT id, frame_id, utid AS ui_thread_utid, upid, ts FROM _do_frame_slices;

CREATE PERFETTO VIEW android_frames_draw_frame AS
SELECT id, frame_id, utid AS render_thread_utid, upid FROM _draw_slices;

-- A frame has a timeline slice for each layer that it draws.
CREATE PERFETTO MACRO _timeline_slices(slices TableOrSubquery) RETURNS TableOrSubquery AS
SELECT id, cast_int!(name) AS frame_id, _reuse_of!(s) AS reuse, upid, ts, dur, layer_name
FROM $slices AS s;

CREATE PERFETTO TABLE _actual_slices AS _timeline_slices!(actual_frame_timeline_slice);
CREATE PERFETTO TABLE _expected_slices AS _timeline_slices!(expected_frame_timeline_slice);

CREATE PERFETTO MACRO _timeline_by_frame(slices TableOrSubquery) RETURNS TableOrSubquery AS
SELECT frame_id, reuse, upid, min(id) AS id, min(ts) AS ts, max(dur) AS dur, count(*) AS slice_count
FROM $slices
GROUP BY frame_id, reuse, upid;

CREATE PERFETTO TABLE _actual_by_frame AS _timeline_by_frame!(_actual_slices);
CREATE PERFETTO TABLE _expected_by_frame AS _timeline_by_frame!(_expected_slices);

CREATE PERFETTO TABLE _do_frames_by_frame AS
SELECT frame_id, reuse, upid, min(id) AS id, utid, ts, dur
FROM _do_frame_slices
GROUP BY frame_id, reuse, upid;

CREATE PERFETTO TABLE _draws_by_frame AS
SELECT frame_id, reuse, upid, min(id) AS id, min(utid) AS utid, max(ts + dur) AS ts_end,
  sum(dur) AS dur, count(*) AS slice_count
FROM _draw_slices
GROUP BY frame_id, reuse, upid;

CREATE PERFETTO TABLE _frames_by_vsync AS
SELECT frame_id,
  coalesce(actual.ts, ui.ts) AS ts,
  coalesce(actual.dur, draw.ts_end - ui.ts) AS dur,
  ui.id AS do_frame_id,
  draw.id AS draw_frame_id,
  actual.id AS actual_frame_timeline_id,
  expected.id AS expected_frame_timeline_id,
  draw.utid AS render_thread_utid,
  ui.utid AS ui_thread_utid,
  coalesce(actual.slice_count, 0) AS actual_frame_timeline_count,
  1 AS expected_frame_timeline_count,
  draw.slice_count AS draw_frame_count,
  upid,
  process.name AS process_name
FROM _do_frames_by_frame AS ui
CROSS JOIN _draws_by_frame AS draw USING (frame_id, reuse, upid)
CROSS JOIN process USING (upid)
LEFT JOIN _actual_by_frame AS actual USING (frame_id, reuse, upid)
LEFT JOIN _expected_by_frame AS expected USING (frame_id, reuse, upid);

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
SELECT * FROM _frames_by_vsync
UNION ALL
SELECT * FROM _frames_by_order WHERE NOT EXISTS (SELECT 1 FROM actual_frame_timeline_slice)
ORDER BY ts, frame_id;

-- A row for each DrawFrame of a frame and each of its layers, whose names end in "#ID".
CREATE PERFETTO TABLE android_frames_layers AS
SELECT f.frame_id,
  coalesce(layer.ts, f.ts) AS ts,
  coalesce(layer.dur, f.dur) AS dur,
  coalesce(layer.ts + layer.dur, f.ts + f.dur) AS ts_end,
  f.do_frame_id,
  coalesce(draw.id, f.draw_frame_id) AS draw_frame_id,
  layer.id AS actual_frame_timeline_id,
  f.expected_frame_timeline_id, f.render_thread_utid, f.ui_thread_utid,
  iif(layer.layer_name GLOB '*#*[0-9]',
    cast_int!(substr(layer.layer_name, length(rtrim(layer.layer_name, '0123456789')) + 1)),
    NULL) AS layer_id,
  layer.layer_name, f.upid, f.process_name
FROM android_frames AS f
LEFT JOIN _do_frame_slices AS ui ON ui.id = f.do_frame_id
LEFT JOIN _draw_slices AS draw
  ON draw.frame_id = ui.frame_id AND draw.reuse = ui.reuse AND draw.upid = ui.upid
LEFT JOIN _actual_slices AS layer
  ON layer.frame_id = ui.frame_id AND layer.reuse = ui.reuse AND layer.upid = ui.upid;

CREATE PERFETTO FUNCTION android_first_frame_after(ts TIMESTAMP)
RETURNS TABLE(frame_id LONG, ts TIMESTAMP, dur DURATION, do_frame_id LONG, draw_frame_id LONG,
  actual_frame_timeline_id LONG, expected_frame_timeline_id LONG, render_thread_utid LONG,
  ui_thread_utid LONG) AS
SELECT frame_id, ts, dur, do_frame_id, draw_frame_id, actual_frame_timeline_id,
  expected_frame_timeline_id, render_thread_utid, ui_thread_utid
FROM android_frames
WHERE ts > $ts
ORDER BY ts
LIMIT 1;
