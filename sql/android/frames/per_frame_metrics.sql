-- How long each frame took, and by how much it missed its deadline.

INCLUDE PERFETTO MODULE android.frames.timeline;
INCLUDE PERFETTO MODULE time.conversion;

-- These tables name no process, so of the layers and apps that share a vsync the first stands for
-- all.
CREATE PERFETTO MACRO _first_by_vsync(frames TableOrSubquery) RETURNS TableOrSubquery AS (
  SELECT frame_id, reuse, s.ts + s.dur AS ts_end
  FROM (SELECT frame_id, reuse, min(id) AS id FROM $frames GROUP BY frame_id, reuse)
  CROSS JOIN slice AS s USING (id)
);

CREATE PERFETTO TABLE _expected_ends AS SELECT * FROM _first_by_vsync!(_expected_by_frame);

CREATE PERFETTO TABLE _frame_overruns AS
SELECT frame_id, reuse, actual.ts_end - expected.ts_end AS overrun
FROM _first_by_vsync!(_actual_by_frame) AS actual
CROSS JOIN _expected_ends AS expected USING (frame_id, reuse);

CREATE PERFETTO VIEW android_frames_overrun AS SELECT frame_id, overrun FROM _frame_overruns;

CREATE PERFETTO TABLE android_frames_ui_time AS
SELECT frame_id, s.dur AS ui_time
FROM android_frames_choreographer_do_frame CROSS JOIN slice AS s USING (id);

CREATE PERFETTO TABLE _frame_times AS
SELECT frame_id, reuse, ui.id AS do_frame_id,
  actual.ts - expected.ts AS app_vsync_delay,
  ui.dur AS do_frame_dur,
  draw.dur AS draw_frame_dur,
  actual.ts - expected.ts + ui.dur + draw.dur AS cpu_time
FROM _do_frames_by_frame AS ui
CROSS JOIN _draws_by_frame AS draw USING (frame_id, reuse, upid)
CROSS JOIN _actual_by_frame AS actual USING (frame_id, reuse, upid)
CROSS JOIN _expected_by_frame AS expected USING (frame_id, reuse, upid);

CREATE PERFETTO VIEW android_app_vsync_delay_per_frame AS
SELECT frame_id, app_vsync_delay FROM _frame_times;

CREATE PERFETTO VIEW android_cpu_time_per_frame AS
SELECT frame_id, app_vsync_delay, do_frame_dur, draw_frame_dur, cpu_time FROM _frame_times;

-- Where the trace lacks a part of cpu_time, 5 ms stand for all but the UI thread's. A flag is 1 or
-- NULL, so count() counts it.
CREATE PERFETTO TABLE android_frame_stats AS
SELECT *,
  nullif(overrun > 0, 0) AS was_jank,
  nullif(cpu_time > time_from_ms(20), 0) AS was_slow_frame,
  nullif(cpu_time > time_from_ms(50), 0) AS was_big_jank,
  nullif(cpu_time > time_from_ms(200), 0) AS was_huge_jank
FROM (
  SELECT frame_id, overrun,
    coalesce((SELECT cpu_time FROM _frame_times WHERE do_frame_id = ui.id), ui.dur + 5000000)
      AS cpu_time,
    ui.dur AS ui_time
  FROM _do_frames_by_frame AS ui CROSS JOIN _frame_overruns USING (frame_id, reuse)
);
