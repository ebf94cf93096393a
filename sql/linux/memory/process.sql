-- Each process's resident and swapped memory over time, in bytes.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE PERFETTO TABLE _memory_tracks AS
SELECT k.id, k.upid, coalesce(p.end_ts, trace_end()) AS ts_end,
  (SELECT id FROM counter WHERE track_id = k.id ORDER BY id DESC LIMIT 1) AS last_id
FROM process_counter_track AS k CROSS JOIN process AS p USING (upid);

-- A last value holds up to and including the last nanosecond of its process, or of the trace.
CREATE PERFETTO MACRO _memory_counter(track_name Expr, result ColumnName)
RETURNS TableOrSubquery AS
SELECT c.ts,
  iif(c.id = k.last_id, max(k.ts_end - c.ts, 0) + 1, c.dur) AS dur,
  k.upid, cast_int!(c.value) AS $result
FROM _counter_spans!((SELECT id FROM process_counter_track WHERE name = $track_name)) AS c
CROSS JOIN _memory_tracks AS k ON k.id = c.track_id;

CREATE PERFETTO VIEW _anon_memory AS _memory_counter!('mem.rss.anon', anon_rss);
CREATE PERFETTO VIEW _file_memory AS _memory_counter!('mem.rss.file', file_rss);
CREATE PERFETTO VIEW _shared_memory AS _memory_counter!('mem.rss.shmem', shmem_rss);
CREATE PERFETTO VIEW _swapped_memory AS _memory_counter!('mem.swap', swap);

CREATE VIRTUAL TABLE _private_memory
USING SPAN_OUTER_JOIN(_anon_memory PARTITIONED upid, _swapped_memory PARTITIONED upid);
CREATE VIRTUAL TABLE _mapped_memory
USING SPAN_OUTER_JOIN(_file_memory PARTITIONED upid, _shared_memory PARTITIONED upid);
CREATE VIRTUAL TABLE _process_memory
USING SPAN_OUTER_JOIN(_private_memory PARTITIONED upid, _mapped_memory PARTITIONED upid);

CREATE PERFETTO MACRO _memory_columns() RETURNS _ProjectionFragment AS
anon_rss, file_rss, shmem_rss, anon_rss + file_rss + coalesce(shmem_rss, 0) AS rss, swap,
  anon_rss + coalesce(swap, 0) AS anon_rss_and_swap,
  anon_rss + file_rss + coalesce(shmem_rss, 0) + coalesce(swap, 0) AS rss_and_swap;

-- A row begins whenever one of the four is reported.
CREATE PERFETTO VIEW memory_rss_and_swap_per_process AS
SELECT ts, dur, upid, pid, name AS process_name, _memory_columns!()
FROM _process_memory JOIN process USING (upid);
