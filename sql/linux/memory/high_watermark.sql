-- The most resident memory that each process has had so far, in bytes.

INCLUDE PERFETTO MODULE linux.memory.process;

CREATE PERFETTO TABLE _rss_high_watermark AS
SELECT ts, dur, track_id AS upid, cast_int!(value) AS rss_high_watermark
FROM counter_leading_intervals!(_operate!(
  ('raise_to_peak', 0, _input!(
    (0, ts, 0, coalesce(anon_rss, 0) + coalesce(file_rss, 0) + coalesce(shmem_rss, 0)), (upid),
    _process_memory)),
  (id, ts, value), (track_id)));

CREATE PERFETTO VIEW memory_rss_high_watermark_per_process AS
SELECT ts, dur, upid, pid, name AS process_name, rss_high_watermark
FROM _rss_high_watermark JOIN process USING (upid);
