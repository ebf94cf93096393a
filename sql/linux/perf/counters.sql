-- The hardware and software counters that were read with each perf sample.

-- A row for each sample and counter.
CREATE PERFETTO VIEW linux_perf_sample_with_counters AS
SELECT s.id AS sample_id, s.ts, s.utid, s.cpu, s.cpu_mode, s.callsite_id, s.unwind_error,
  s.perf_session_id, c.id AS counter_id, c.track_id, c.value AS counter_value
FROM perf_sample AS s
CROSS JOIN counter AS c ON c.ts = s.ts
CROSS JOIN _track AS k ON k.id = c.track_id
WHERE k.type GLOB 'perf_*counter' AND coalesce(k.cpu = s.cpu, k.utid = s.utid, 1);

CREATE PERFETTO FUNCTION linux_perf_counter_for_sample(sample_id LONG, counter_name STRING)
RETURNS DOUBLE AS
SELECT c.counter_value
FROM linux_perf_sample_with_counters AS c CROSS JOIN track AS k ON k.id = c.track_id
WHERE c.sample_id = $sample_id AND k.name = $counter_name
LIMIT 1;
