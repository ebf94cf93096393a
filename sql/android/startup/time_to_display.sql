-- The time from a launch to its first frame, and to the frame after reportFullyDrawn().

INCLUDE PERFETTO MODULE android.startup.startups;

-- A launch has until the next one of its process.
CREATE PERFETTO TABLE _displayed_launches AS
SELECT l.startup_id, l.ts, p.upid, t.utid,
  lead(l.ts, 1, trace_end()) OVER (PARTITION BY p.upid ORDER BY l.ts) AS next_ts
FROM _launches AS l
LEFT JOIN android_startup_processes AS p USING (startup_id)
LEFT JOIN thread AS t
  ON t.utid = (SELECT max(utid) FROM thread WHERE upid = p.upid AND is_main_thread = 1);

CREATE PERFETTO TABLE _fully_drawn_calls AS
SELECT upid, ts FROM thread_slice WHERE name GLOB 'reportFullyDrawn*' ORDER BY id;

-- Both times end with the frame's DrawFrame. Searching for the call first spares a sweep to the end
-- of the trace for each app that never makes it.
CREATE PERFETTO TABLE android_startup_time_to_display AS
SELECT l.startup_id,
  draw.ts + draw.dur - l.ts AS time_to_initial_display,
  complete.ts_end - l.ts AS time_to_full_display,
  initial.frame_id AS ttid_frame_id,
  (SELECT frame_id FROM android_frames WHERE do_frame_id = complete.do_frame_id) AS ttfd_frame_id,
  l.upid
FROM _displayed_launches AS l
LEFT JOIN android_frames AS initial
  ON initial.draw_frame_id = (
    SELECT draw_frame_id FROM android_frames
    WHERE ui_thread_utid = l.utid AND ts > l.ts AND ts <= l.next_ts ORDER BY ts LIMIT 1)
LEFT JOIN slice AS draw ON draw.id = initial.draw_frame_id AND draw.dur >= 0
LEFT JOIN _full_display(
  l.utid, (SELECT min(ts) FROM _fully_drawn_calls WHERE upid = l.upid AND ts >= l.ts), l.next_ts
) AS complete
ORDER BY l.ts;
