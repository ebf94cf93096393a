-- ART's concurrent collections, with the heap's size around them and the collector's thread states.

INCLUDE PERFETTO MODULE android.startup.startups;
INCLUDE PERFETTO MODULE slices.with_context;

-- By Perfetto's rule, a cycle takes in the thread's next slice if that is a compaction or a full
-- background cycle.
CREATE PERFETTO TABLE _gc_cycles AS
SELECT id AS gc_id, ts, utid, upid,
  iif(dur = -1, trace_end() - ts, dur) + coalesce(
    (SELECT iif(name IN ('CompactionPhase', 'Background concurrent copying GC'), dur, 0)
     FROM slice WHERE track_id = s.track_id AND depth = 0 AND id > s.id ORDER BY id LIMIT 1),
    0) AS dur
FROM thread_slice AS s
WHERE name GLOB '*concurrent*GC' AND depth = 0;

CREATE PERFETTO TABLE _heap_sizes AS
SELECT c.ts, k.upid, cast_int!(c.value) AS kb
FROM process_counter_track AS k CROSS JOIN counter AS c ON c.track_id = k.id
WHERE k.name = 'Heap size (KB)' AND k.upid IN (SELECT upid FROM _gc_cycles)
ORDER BY c.id;

-- From the size that held as the cycle began to the first that was reported after it.
CREATE PERFETTO TABLE _gc_heap_ranges AS
SELECT c.gc_id, min(h.kb) / 1e3 AS min_heap_mb, max(h.kb) / 1e3 AS max_heap_mb
FROM _gc_cycles AS c
CROSS JOIN _heap_sizes AS h
  ON h.upid = c.upid
  AND h.ts >= coalesce((SELECT max(ts) FROM _heap_sizes WHERE upid = c.upid AND ts <= c.ts), c.ts)
  AND h.ts <= (SELECT min(ts) FROM _heap_sizes WHERE upid = c.upid AND ts >= c.ts + c.dur)
GROUP BY c.gc_id
HAVING min(h.ts) < c.ts + max(c.dur, 1);

CREATE PERFETTO TABLE _gc_thread_states AS
SELECT ts, dur, utid, state, io_wait FROM thread_state WHERE utid IN (SELECT utid FROM _gc_cycles);

CREATE VIRTUAL TABLE _gc_pieces
USING SPAN_LEFT_JOIN(_gc_cycles PARTITIONED utid, _gc_thread_states PARTITIONED utid);

CREATE PERFETTO TABLE android_garbage_collection_events AS
SELECT s.tid, s.pid, s.utid, s.upid, s.thread_name, s.process_name,
  CASE
    WHEN instr(s.name, 'NativeAlloc') THEN 'native_alloc'
    WHEN instr(s.name, 'Alloc') THEN 'alloc'
    WHEN instr(s.name, 'young') THEN 'young'
    WHEN instr(s.name, 'CollectorTransition') THEN 'collector_transition'
    WHEN instr(s.name, 'Explicit') THEN 'explicit'
    ELSE 'full'
  END AS gc_type,
  instr(s.name, 'mark compact') > 0 AS is_mark_compact,
  heap.max_heap_mb - heap.min_heap_mb AS reclaimed_mb,
  heap.min_heap_mb, heap.max_heap_mb, c.gc_id,
  c.ts AS gc_ts,
  c.dur AS gc_dur,
  coalesce(sum(p.dur) FILTER (WHERE state = 'Running'), 0) AS gc_running_dur,
  coalesce(sum(p.dur) FILTER (WHERE state IN ('R', 'R+')), 0) AS gc_runnable_dur,
  coalesce(sum(p.dur) FILTER (WHERE state = 'D' AND io_wait = 1), 0) AS gc_unint_io_dur,
  coalesce(sum(p.dur) FILTER (WHERE state = 'D' AND io_wait = 0), 0) AS gc_unint_non_io_dur,
  coalesce(sum(p.dur) FILTER (WHERE state = 'S'), 0) AS gc_int_dur
FROM _gc_cycles AS c
CROSS JOIN thread_slice AS s ON s.id = c.gc_id
CROSS JOIN _gc_pieces AS p USING (gc_id)
LEFT JOIN _gc_heap_ranges AS heap USING (gc_id)
GROUP BY c.gc_id;
