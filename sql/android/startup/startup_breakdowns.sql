-- The main thread's time in each launch, cut into pieces that have one reason each.

INCLUDE PERFETTO MODULE android.startup.startups;

-- A slice takes the first rule that matches its name. Without one it is seen through.
CREATE PERFETTO TABLE _startup_reason_rules AS
SELECT column1 AS name_glob, column2 AS reason
FROM (VALUES
  ('mm_vmscan_direct_reclaim', 'kernel_memory_reclaim'),
  ('GC: Wait For*', 'userspace_memory_reclaim'),
  ('monitor contention*', 'monitor_contention'),
  ('Lock contention on a monitor lock*', 'monitor_contention'),
  ('Lock contention*', 'art_lock_contention'),
  ('binder transaction', 'binder'),
  ('binder reply', 'binder'),
  ('Contending for pthread mutex', 'mutex_contention'),
  ('dlopen*', 'dlopen'),
  ('VerifyClass*', 'verify_class'),
  ('inflate', 'inflate'),
  ('Choreographer#doFrame*', 'choreographer_do_frame'),
  ('OpenDexFilesFromOat*', 'open_dex_files_from_oat'),
  ('ResourcesManager#getResources', 'resources_manager_get_resources'),
  ('bindApplication', 'bind_application'),
  ('clientTransactionExecuted', 'client_transaction_executed'),
  ('activityStart', 'activity_start'),
  ('activityResume', 'activity_resume'),
  ('activityRestart', 'activity_restart'));

CREATE PERFETTO TABLE _startup_main_threads AS
SELECT l.startup_id, l.ts, l.ts_end, t.utid
FROM _launches AS l
CROSS JOIN android_startup_processes AS p USING (startup_id)
CROSS JOIN thread AS t ON t.upid = p.upid AND t.is_main_thread = 1
WHERE l.dur > 0;

-- A launch that begins while another runs on the same thread would count that time twice.
CREATE PERFETTO TABLE _startup_windows AS
SELECT * FROM _startup_main_threads AS l
WHERE NOT EXISTS (
  SELECT 1 FROM _startup_main_threads
  WHERE utid = l.utid AND ts <= l.ts AND ts_end > l.ts AND startup_id != l.startup_id);

CREATE PERFETTO TABLE _startup_thread_states AS
SELECT w.startup_id, w.utid, s.id AS thread_state_id,
  max(s.ts, w.ts) AS ts,
  min(s.ts + s.dur, w.ts_end) - max(s.ts, w.ts) AS dur,
  s.io_wait,
  iif(s.irq_context = 1, 'irq', s.state) AS state_reason
FROM _startup_windows AS w
CROSS JOIN thread_state AS s
  ON s.utid = w.utid AND s.ts < w.ts_end
  AND s.ts >= coalesce((SELECT max(ts) FROM thread_state WHERE utid = w.utid AND ts <= w.ts), w.ts)
WHERE s.dur > 0 AND s.ts + s.dur > w.ts;

-- Those open at a launch's start lie within the last top-level slice that began before it.
CREATE PERFETTO TABLE _startup_slices AS
SELECT s.id, s.name, w.utid
FROM _startup_windows AS w
CROSS JOIN thread_track AS k USING (utid)
CROSS JOIN slice AS s
  ON s.track_id = k.id AND s.ts < w.ts_end
  AND s.ts >= coalesce(
    (SELECT max(ts) FROM slice WHERE track_id = k.id AND depth = 0 AND ts <= w.ts), w.ts)
WHERE s.dur > 0 AND s.ts + s.dur > w.ts;

CREATE PERFETTO TABLE _startup_named_slices AS
SELECT s.id AS slice_id, s.ts, s.dur, named.utid, rule.reason AS slice_reason,
  min(rule.rowid) AS first_rule
FROM _startup_reason_rules AS rule
CROSS JOIN _startup_slices AS named ON named.name GLOB rule.name_glob
CROSS JOIN slice AS s USING (id)
GROUP BY s.id;

CREATE VIRTUAL TABLE _startup_innermost_slices
USING _SPAN_FLATTEN(_startup_named_slices PARTITIONED utid);

CREATE VIRTUAL TABLE _startup_pieces
USING SPAN_LEFT_JOIN(_startup_thread_states PARTITIONED utid,
  _startup_innermost_slices PARTITIONED utid);

CREATE PERFETTO TABLE android_startup_opinionated_breakdown AS
SELECT startup_id, slice_id, thread_state_id, ts, dur,
  iif(io_wait = 1, 'io', coalesce(slice_reason, state_reason)) AS reason
FROM _startup_pieces
UNION ALL
SELECT startup_id, NULL, NULL, ts,
  (SELECT ts FROM _startup_thread_states WHERE startup_id = w.startup_id AND utid = w.utid
   ORDER BY thread_state_id LIMIT 1) - ts AS delay,
  'launch_delay'
FROM _startup_windows AS w
WHERE delay > 0;
