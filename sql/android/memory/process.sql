-- Each process's memory and oom score over time. A row begins whenever either is reported.

INCLUDE PERFETTO MODULE android.oom_adjuster;
INCLUDE PERFETTO MODULE linux.memory.process;

CREATE PERFETTO VIEW _oom_spans AS
SELECT ts, dur, upid, process_name, score, bucket, oom_adj_id, oom_adj_ts, oom_adj_dur,
  oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger
FROM android_oom_adj_intervals;

CREATE PERFETTO VIEW _memory_spans AS
SELECT ts, dur, upid, anon_rss, file_rss, shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM memory_rss_and_swap_per_process;

CREATE VIRTUAL TABLE _oom_and_memory
USING SPAN_OUTER_JOIN(_oom_spans PARTITIONED upid, _memory_spans PARTITIONED upid);

-- process_name goes with the score, and is NULL before the first.
CREATE PERFETTO VIEW memory_oom_score_with_rss_and_swap_per_process AS
SELECT ts, dur, score, bucket, upid, process_name, p.pid, oom_adj_id, oom_adj_ts,
  oom_adj_dur, oom_adj_track_id, oom_adj_thread_name, oom_adj_reason, oom_adj_trigger, anon_rss,
  file_rss, shmem_rss, rss, swap, anon_rss_and_swap, rss_and_swap
FROM _oom_and_memory JOIN process AS p USING (upid);
