-- App launches, as system_server marks them. Three generations of Android do so in three ways.

INCLUDE PERFETTO MODULE android.frames.timeline;
INCLUDE PERFETTO MODULE android.process_metadata;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO TABLE _device AS
SELECT coalesce(
  (SELECT int_value FROM metadata WHERE name = 'android_sdk_version'),
  (SELECT 33 FROM slice WHERE name GLOB 'launchingActivity#*:*'),
  (SELECT 29 FROM slice WHERE name GLOB 'MetricsLogger:*'),
  28) AS sdk;

CREATE PERFETTO TABLE _launching AS
SELECT ts, dur, ts + dur AS ts_end, str_split(name, ': ', 1) AS package
FROM process_slice
WHERE name GLOB 'launching: *' AND coalesce(process_name, 'system_server') = 'system_server'
ORDER BY ts;

CREATE PERFETTO TABLE _activity_steps AS
SELECT ts, name, upid, coalesce(process_name, thread_name, 'unknown') AS owner
FROM (
  SELECT ts, name, track_id FROM slice WHERE name GLOB 'activity[RS]*'
  UNION ALL
  SELECT ts, name, track_id FROM slice WHERE name = 'bindApplication'
)
CROSS JOIN _thread_track_context USING (track_id)
WHERE is_main_thread = 1
ORDER BY ts;

-- A function, so that frames are only computed for a trace that calls for them.
CREATE PERFETTO FUNCTION _end_of_frame_after(ts TIMESTAMP) RETURNS TIMESTAMP AS
SELECT ts + dur FROM android_frames WHERE ts > $ts ORDER BY ts LIMIT 1;

-- Up to SDK 28 a hot start has no slice of its own: it runs from the resume to the next frame.
CREATE PERFETTO TABLE _launches_to_sdk_28 AS
SELECT ts, ts_end, package, NULL AS startup_type FROM _device CROSS JOIN _launching WHERE sdk <= 28
UNION ALL
SELECT resume.ts, _end_of_frame_after(resume.ts) AS ts_end, resume.owner, 'hot'
FROM _device CROSS JOIN _activity_steps AS resume
WHERE sdk <= 28 AND resume.name = 'activityResume' AND ts_end IS NOT NULL
  AND NOT EXISTS (SELECT 1 FROM _launching WHERE ts <= resume.ts AND ts_end >= resume.ts);

-- From SDK 29 a launch begins at its intent, if that led to exactly one launch and it succeeded.
CREATE PERFETTO TABLE _launches_from_sdk_29 AS
SELECT intent.ts, l.ts_end, l.package, NULL AS startup_type
FROM (
  SELECT ts, lead(ts, 1, trace_end()) OVER (ORDER BY ts) AS next_ts
  FROM _device CROSS JOIN slice
  WHERE sdk BETWEEN 29 AND 32 AND name = 'MetricsLogger:launchObserverNotifyIntentStarted'
) AS intent
CROSS JOIN _launching AS l ON l.ts BETWEEN intent.ts AND intent.next_ts
WHERE l.ts_end BETWEEN intent.ts AND intent.next_ts
  AND (SELECT count(*) FROM _launching WHERE ts BETWEEN intent.ts AND intent.next_ts) = 1
  AND EXISTS (
    SELECT 1 FROM slice
    WHERE name = 'MetricsLogger:launchObserverNotifyActivityLaunchFinished'
      AND ts BETWEEN intent.ts AND intent.next_ts);

-- From SDK 33 "launchingActivity#7" is named by "launchingActivity#7:completed-cold:com.app".
CREATE PERFETTO TABLE _launch_completions AS
SELECT id, ts, cast_int!(str_split(name, '#', 1)) AS launch_id, str_split(name, ':', 2) AS package,
  CASE str_split(name, ':', 1)
    WHEN 'completed-cold' THEN 'cold'
    WHEN 'completed-warm' THEN 'warm'
    WHEN 'completed-hot' THEN 'hot'
  END AS startup_type
FROM _device CROSS JOIN slice
WHERE sdk >= 33 AND name GLOB 'launchingActivity#*:completed*:*' AND dur = 0
  AND str_split(name, ':', 1) != 'completed-same-process';

-- Traces that were joined together repeat ids, so a launch takes the completion nearest its end.
CREATE PERFETTO TABLE _launches_from_sdk_33 AS
WITH launch AS (
  SELECT ts, ts + dur AS ts_end, cast_int!(str_split(name, '#', 1)) AS launch_id
  FROM _device CROSS JOIN slice
  WHERE sdk >= 33 AND name GLOB 'launchingActivity#*' AND dur > 0 AND instr(name, ':') = 0
)
SELECT l.launch_id, l.ts, l.ts_end, c.package, c.startup_type
FROM launch AS l
LEFT JOIN _launch_completions AS earlier
  ON earlier.id = (SELECT id FROM _launch_completions
                   WHERE launch_id = l.launch_id AND ts < l.ts_end ORDER BY ts DESC LIMIT 1)
LEFT JOIN _launch_completions AS later
  ON later.id = (SELECT id FROM _launch_completions
                 WHERE launch_id = l.launch_id AND ts >= l.ts_end ORDER BY ts LIMIT 1)
CROSS JOIN _launch_completions AS c
  ON c.id = iif(later.id IS NULL OR l.ts_end - earlier.ts < later.ts - l.ts_end,
                earlier.id, later.id);

-- The first launch with an id keeps it; any later one gets a number above all the others.
CREATE PERFETTO TABLE _launches AS
WITH
  launch AS (
    SELECT NULL AS launch_id, * FROM _launches_to_sdk_28
    UNION ALL
    SELECT NULL, * FROM _launches_from_sdk_29
    UNION ALL
    SELECT * FROM _launches_from_sdk_33
  ),
  numbered AS (
    SELECT *,
      launch_id IS NULL OR row_number() OVER (PARTITION BY launch_id ORDER BY ts) > 1 AS needs_id
    FROM launch
  )
SELECT
  iif(needs_id,
    coalesce(max(launch_id) OVER (), -1)
      + sum(needs_id) OVER (ORDER BY ts ROWS UNBOUNDED PRECEDING),
    launch_id) AS startup_id,
  ts, ts_end, ts_end - ts AS dur, package, startup_type
FROM numbered
ORDER BY ts;

-- The package's processes that resumed an activity during the launch.
CREATE PERFETTO TABLE android_startup_processes AS
SELECT l.startup_id, p.upid, p.pid,
  coalesce(l.startup_type,
    CASE
      WHEN NOT max(step.name = 'activityStart') THEN 'hot'
      WHEN max(step.name = 'bindApplication') THEN 'cold'
      ELSE 'warm'
    END) AS startup_type
FROM _launches AS l
CROSS JOIN _activity_steps AS step ON step.ts >= l.ts AND step.ts < l.ts_end
CROSS JOIN android_process_metadata AS p USING (upid)
WHERE p.package_name = l.package
  OR (NOT EXISTS (SELECT 1 FROM package_list) AND instr(p.process_name, l.package) = 1)
  -- A text trace has only the main thread's name: at most the last 15 characters of the package.
  OR (p.process_name IS NULL
    AND (instr(step.owner, l.package) = 1 OR step.owner = substr(l.package, -15)))
GROUP BY l.startup_id, p.upid
HAVING max(step.name = 'activityResume');

-- A trampoline is an activity that only starts the one that was meant.
CREATE PERFETTO TABLE android_startups AS
SELECT l.startup_id, l.ts, l.ts_end, l.dur,
  coalesce(
    (SELECT dur FROM _launching
     WHERE package = l.package AND ts < l.ts_end
       AND ts > (SELECT min(ts) FROM _launching WHERE ts >= l.ts)
     ORDER BY ts DESC LIMIT 1),
    l.dur) AS dur_without_trampoline,
  l.package,
  coalesce(l.startup_type,
    (SELECT max(startup_type) FROM android_startup_processes WHERE startup_id = l.startup_id)
  ) AS startup_type
FROM _launches AS l;

CREATE PERFETTO TABLE android_startup_threads AS
SELECT l.startup_id, l.ts, l.dur, p.upid, p.pid, t.utid, t.tid, t.name AS thread_name,
  t.is_main_thread
FROM _launches AS l
CROSS JOIN android_startup_processes AS p USING (startup_id)
CROSS JOIN thread AS t USING (upid);

CREATE PERFETTO VIEW android_thread_slices_for_all_startups AS
SELECT t.ts AS startup_ts, t.ts + t.dur AS startup_ts_end, t.startup_id, t.utid, t.tid,
  t.thread_name, t.is_main_thread, s.arg_set_id, s.id AS slice_id, s.name AS slice_name,
  s.ts AS slice_ts, s.dur AS slice_dur
FROM android_startup_threads AS t
JOIN thread_track AS k USING (utid)
JOIN slice AS s ON s.track_id = k.id AND s.ts BETWEEN t.ts AND t.ts + t.dur;

CREATE PERFETTO FUNCTION android_slices_for_startup_and_slice_name(launch LONG, name_glob STRING)
RETURNS TABLE(slice_id LONG, slice_name STRING, slice_ts TIMESTAMP, slice_dur DURATION,
  thread_name STRING, tid LONG, arg_set_id ARGSETID) AS
SELECT slice_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE startup_id = $launch AND slice_name GLOB $name_glob;

-- ART names the slice in which it loads a class by the descriptor, such as "Lcom/app/Main;".
CREATE PERFETTO VIEW android_class_loading_for_startup AS
SELECT slice_id, startup_id, slice_name, slice_ts, slice_dur, thread_name, tid, arg_set_id
FROM android_thread_slices_for_all_startups
WHERE slice_name GLOB 'L*;';

-- `process` is the one that was called.
CREATE PERFETTO FUNCTION android_binder_transaction_slices_for_startup(launch LONG, longer DOUBLE)
RETURNS TABLE(id LONG, slice_dur DURATION, thread_name STRING, process STRING, arg_set_id ARGSETID,
  is_main_thread BOOL) AS
SELECT slice_id AS id, slice_dur, thread_name,
  (SELECT process_name FROM flow CROSS JOIN thread_slice AS server ON server.id = flow.slice_in
   WHERE flow.slice_out = call.slice_id) AS process,
  arg_set_id, is_main_thread
FROM android_thread_slices_for_all_startups AS call
WHERE startup_id = $launch AND slice_name = 'binder transaction' AND slice_dur > $longer;

CREATE PERFETTO FUNCTION android_sum_dur_for_startup_and_slice(launch LONG, name_glob STRING)
RETURNS LONG AS
SELECT sum(slice_dur) FROM android_slices_for_startup_and_slice_name($launch, $name_glob);

CREATE PERFETTO FUNCTION android_sum_dur_on_main_thread_for_startup_and_slice(
  launch LONG, name_glob STRING)
RETURNS LONG AS
SELECT sum(slice_dur)
FROM android_thread_slices_for_all_startups
WHERE startup_id = $launch AND is_main_thread = 1 AND slice_name GLOB $name_glob;
