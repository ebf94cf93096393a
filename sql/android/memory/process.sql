-- Each process's memory and oom score over time. A row begins whenever either is reported.

INCLUDE PERFETTO MODULE android.oom_adjuster;
INCLUDE PERFETTO MODULE linux.memory.process;

CREATE PERFETTO TABLE _numbered_oom_intervals AS
SELECT rowid AS oom_id, * FROM android_oom_adj_intervals;

CREATE PERFETTO VIEW _oom_spans AS SELECT ts, dur, upid, oom_id FROM _numbered_oom_intervals;

CREATE VIRTUAL TABLE _oom_and_memory
USING SPAN_OUTER_JOIN(_oom_spans PARTITIONED upid, _process_memory PARTITIONED upid);

-- process_name goes with the score, and is NULL before the first.
CREATE PERFETTO VIEW memory_oom_score_with_rss_and_swap_per_process AS
SELECT m.ts, m.dur, score, bucket, m.upid, process_name, p.pid, oom_adj_id, oom_adj_ts,
  oom_adj_dur, oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger,
  _memory_columns!()
FROM _oom_and_memory AS m
JOIN process AS p ON p.upid = m.upid
LEFT JOIN _numbered_oom_intervals USING (oom_id);
