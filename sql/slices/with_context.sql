-- Slices together with the thread and process that they belong to.

CREATE PERFETTO TABLE _thread_track_context AS
SELECT k.id AS track_id, k.name AS track_name, t.name AS thread_name, t.utid, t.tid,
  t.is_main_thread, p.name AS process_name, p.upid, p.pid
FROM thread_track AS k
CROSS JOIN thread AS t USING (utid)
LEFT JOIN process AS p USING (upid);

CREATE PERFETTO TABLE _process_track_context AS
SELECT k.id AS track_id, k.name AS track_name, p.name AS process_name, p.upid, p.pid
FROM process_track AS k CROSS JOIN process AS p USING (upid);

CREATE PERFETTO VIEW thread_slice AS
SELECT s.id, s.ts, s.dur, s.category, s.name, s.track_id, c.track_name, c.thread_name, c.utid,
  c.tid, c.is_main_thread, c.process_name, c.upid, c.pid, s.depth, s.parent_id, s.arg_set_id,
  s.thread_ts, s.thread_dur
FROM slice AS s JOIN _thread_track_context AS c USING (track_id);

CREATE PERFETTO VIEW process_slice AS
SELECT s.id, s.ts, s.dur, s.category, s.name, s.track_id, c.track_name, c.process_name, c.upid,
  c.pid, s.depth, s.parent_id, s.arg_set_id, s.thread_ts, s.thread_dur
FROM slice AS s JOIN _process_track_context AS c USING (track_id);

-- One join, where a union of the two views would be computed whole for every lookup by id.
CREATE PERFETTO TABLE _owned_track_context AS
SELECT track_id, track_name, thread_name, utid, tid, process_name, upid, pid
FROM _thread_track_context
UNION ALL
SELECT track_id, track_name, NULL, NULL, NULL, process_name, upid, pid FROM _process_track_context;

CREATE PERFETTO VIEW thread_or_process_slice AS
SELECT s.id, s.ts, s.dur, s.category, s.name, s.track_id, c.track_name, c.thread_name, c.utid,
  c.tid, c.process_name, c.upid, c.pid, s.depth, s.parent_id, s.arg_set_id
FROM slice AS s JOIN _owned_track_context AS c USING (track_id);
