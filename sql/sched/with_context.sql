-- Time on a CPU together with the thread and process that had it.

CREATE PERFETTO VIEW sched_with_thread_process AS
SELECT s.id, s.ts, s.dur, s.utid, t.upid, t.name AS thread_name, p.name AS process_name, s.cpu,
  s.end_state, s.priority
FROM sched AS s JOIN thread AS t USING (utid) LEFT JOIN process AS p USING (upid);
