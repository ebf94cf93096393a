-- lagmap's gpu_audio_* views, for Perfetto's trace_processor and its UI.
--
-- lagmap has them built in, and docs/realtime.md describes them. This file needs only the tables
-- slice, thread_track, thread and stats. Events are paired by grouping, never by a lookup per row,
-- so the time grows with the trace and not with its square.

-- Events --

-- An unobserved timing is -1 on the wire, and NULL here.
CREATE OR REPLACE PERFETTO VIEW gpu_audio_events AS
SELECT s.id AS slice_id, s.ts, s.name, s.dur, t.upid,
  EXTRACT_ARG(s.arg_set_id, 'debug.engine_id') AS engine_id,
  EXTRACT_ARG(s.arg_set_id, 'debug.generation') AS generation,
  EXTRACT_ARG(s.arg_set_id, 'debug.sequence') AS sequence,
  EXTRACT_ARG(s.arg_set_id, 'debug.schema') AS schema,
  EXTRACT_ARG(s.arg_set_id, 'debug.path') AS path,
  EXTRACT_ARG(s.arg_set_id, 'debug.block_size') AS block_size,
  EXTRACT_ARG(s.arg_set_id, 'debug.sample_rate') AS sample_rate,
  EXTRACT_ARG(s.arg_set_id, 'debug.channels') AS channels,
  EXTRACT_ARG(s.arg_set_id, 'debug.lead_blocks') AS lead_blocks,
  EXTRACT_ARG(s.arg_set_id, 'debug.pipeline_depth') AS pipeline_depth,
  EXTRACT_ARG(s.arg_set_id, 'debug.provider_slots') AS provider_slots,
  EXTRACT_ARG(s.arg_set_id, 'debug.success_stride') AS success_stride,
  EXTRACT_ARG(s.arg_set_id, 'debug.capture_admissions') AS capture_admissions,
  EXTRACT_ARG(s.arg_set_id, 'debug.cpu_clock') AS cpu_clock,
  EXTRACT_ARG(s.arg_set_id, 'debug.event_time') AS event_time,
  EXTRACT_ARG(s.arg_set_id, 'debug.gpu_clock_mapped') AS gpu_clock_mapped,
  EXTRACT_ARG(s.arg_set_id, 'debug.gpu_terminal') AS gpu_terminal,
  EXTRACT_ARG(s.arg_set_id, 'debug.outcome') AS outcome,
  EXTRACT_ARG(s.arg_set_id, 'debug.gpu_reason') AS gpu_reason,
  EXTRACT_ARG(s.arg_set_id, 'debug.reason') AS reason,
  EXTRACT_ARG(s.arg_set_id, 'debug.delivery') AS delivery,
  EXTRACT_ARG(s.arg_set_id, 'debug.delivery_reason') AS delivery_reason,
  EXTRACT_ARG(s.arg_set_id, 'debug.gpu_work_admitted') AS gpu_work_admitted,
  EXTRACT_ARG(s.arg_set_id, 'debug.output_eligible') AS output_eligible,
  EXTRACT_ARG(s.arg_set_id, 'debug.valid_stages') AS valid_stages,
  EXTRACT_ARG(s.arg_set_id, 'debug.gpu_elapsed_available') AS gpu_elapsed_available,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.scheduled_ns'), -1), -1) AS scheduled_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.worker_entry_ns'), -1), -1) AS worker_entry_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.completion_observed_ns'), -1), -1)
    AS completion_observed_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.admission_ns'), -1), -1) AS admission_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.encode_ns'), -1), -1) AS encode_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.pre_submit_ns'), -1), -1) AS pre_submit_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.submit_call_ns'), -1), -1) AS submit_call_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.submit_to_observed_ns'), -1), -1)
    AS submit_to_observed_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.scheduled_to_observed_ns'), -1), -1)
    AS scheduled_to_observed_ns,
  NULLIF(MAX(EXTRACT_ARG(s.arg_set_id, 'debug.gpu_elapsed_ns'), -1), -1) AS gpu_elapsed_ns,
  EXTRACT_ARG(s.arg_set_id, 'debug.next_generation') AS next_generation,
  EXTRACT_ARG(s.arg_set_id, 'debug.quiescent') AS quiescent,
  EXTRACT_ARG(s.arg_set_id, 'debug.admissions_attempted') AS admissions_attempted,
  EXTRACT_ARG(s.arg_set_id, 'debug.admissions_enqueued') AS admissions_enqueued,
  EXTRACT_ARG(s.arg_set_id, 'debug.admissions_dropped') AS admissions_dropped,
  EXTRACT_ARG(s.arg_set_id, 'debug.admissions_drained') AS admissions_drained,
  EXTRACT_ARG(s.arg_set_id, 'debug.attempted') AS attempted,
  EXTRACT_ARG(s.arg_set_id, 'debug.sampled_out') AS sampled_out,
  EXTRACT_ARG(s.arg_set_id, 'debug.invalid') AS invalid,
  EXTRACT_ARG(s.arg_set_id, 'debug.enqueued') AS enqueued,
  EXTRACT_ARG(s.arg_set_id, 'debug.dropped') AS dropped,
  EXTRACT_ARG(s.arg_set_id, 'debug.drained') AS drained,
  EXTRACT_ARG(s.arg_set_id, 'debug.callback_blocks') AS callback_blocks,
  EXTRACT_ARG(s.arg_set_id, 'debug.submitted_blocks') AS submitted_blocks,
  EXTRACT_ARG(s.arg_set_id, 'debug.deadline_misses') AS deadline_misses,
  EXTRACT_ARG(s.arg_set_id, 'debug.fallback_blocks') AS fallback_blocks,
  EXTRACT_ARG(s.arg_set_id, 'debug.late_completions') AS late_completions,
  EXTRACT_ARG(s.arg_set_id, 'debug.resync_drops') AS resync_drops,
  EXTRACT_ARG(s.arg_set_id, 'debug.input_drops') AS input_drops,
  EXTRACT_ARG(s.arg_set_id, 'debug.payload_bytes_copied') AS payload_bytes_copied,
  EXTRACT_ARG(s.arg_set_id, 'debug.lagmap_final') AS lagmap_final,
  EXTRACT_ARG(s.arg_set_id, 'debug.physical_release_complete') AS physical_release_complete,
  EXTRACT_ARG(s.arg_set_id, 'debug.unresolved_channel_count') AS unresolved_channel_count
FROM slice AS s
LEFT JOIN thread_track AS k ON k.id = s.track_id
LEFT JOIN thread AS t ON t.utid = k.utid
WHERE s.category = 'gpu' AND s.name GLOB 'gpu.audio.*';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_sessions AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.session';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_admissions AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.admission';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_terminals AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.terminal';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_eligible AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.eligible';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_deliveries AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.delivery';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_recoveries AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.recovery';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_counters AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.counters';

CREATE OR REPLACE PERFETTO VIEW gpu_audio_latest_counters AS
SELECT *
FROM gpu_audio_counters
WHERE slice_id IN (
  SELECT FIRST_VALUE(slice_id)
    OVER (PARTITION BY upid, engine_id, generation ORDER BY ts DESC, slice_id DESC)
  FROM gpu_audio_counters
);

-- Blocks --

-- An event that does not say which block it means can neither accuse nor clear one.
CREATE OR REPLACE PERFETTO VIEW _gpu_audio_keyed AS
SELECT *
FROM gpu_audio_events
WHERE upid IS NOT NULL AND typeof(engine_id) = 'integer' AND typeof(generation) = 'integer';

CREATE OR REPLACE PERFETTO VIEW _gpu_audio_tallies AS
SELECT upid, engine_id, generation, sequence,
  SUM(name = 'gpu.audio.admission') AS admissions,
  SUM(name = 'gpu.audio.terminal') AS terminals,
  SUM(name = 'gpu.audio.eligible') AS eligible,
  SUM(name = 'gpu.audio.delivery') AS deliveries,
  MIN(IIF(name = 'gpu.audio.terminal', slice_id, NULL)) AS first_terminal,
  MIN(IIF(name = 'gpu.audio.delivery', slice_id, NULL)) AS first_delivery,
  MAX(name = 'gpu.audio.terminal' AND gpu_terminal IS 'completed_accepted' AND outcome IS 'success')
    AS is_accepted,
  MAX(name = 'gpu.audio.delivery' AND delivery IS 'gpu_delivered') AS is_gpu_delivered
FROM _gpu_audio_keyed
WHERE typeof(sequence) = 'integer'
  AND name IN ('gpu.audio.admission', 'gpu.audio.terminal', 'gpu.audio.eligible',
    'gpu.audio.delivery')
GROUP BY upid, engine_id, generation, sequence;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_blocks AS
SELECT b.upid, b.engine_id, b.generation, b.sequence, COALESCE(d.ts, t.ts) AS ts,
  b.admissions > 0 AS gpu_work_admitted, b.eligible > 0 AS output_eligible,
  t.gpu_terminal, t.gpu_reason, t.outcome, d.delivery, d.delivery_reason,
  COALESCE(NULLIF(d.delivery_reason, 'none'), t.gpu_reason) AS reason,
  t.admission_ns, t.encode_ns, t.pre_submit_ns, t.submit_call_ns, t.submit_to_observed_ns,
  t.scheduled_to_observed_ns, t.gpu_elapsed_ns,
  IIF(t.gpu_elapsed_available IN (0, 1), t.gpu_elapsed_available, NULL) AS gpu_elapsed_available
FROM _gpu_audio_tallies AS b
LEFT JOIN gpu_audio_terminals AS t ON t.slice_id = b.first_terminal
LEFT JOIN gpu_audio_deliveries AS d ON d.slice_id = b.first_delivery;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_fallback_frequency AS
SELECT upid, engine_id, generation, COUNT(*) AS output_blocks,
  SUM(delivery IS 'cpu_fallback_delivered') AS cpu_fallback_blocks,
  SUM(delivery IS 'silence_delivered' OR delivery IS 'passthrough_delivered') AS other_fallback_blocks,
  SUM(delivery IS 'priming') AS priming_blocks
FROM gpu_audio_deliveries
GROUP BY upid, engine_id, generation;

-- Violations --

CREATE OR REPLACE PERFETTO VIEW gpu_audio_duplicate_admissions AS
SELECT upid, engine_id, generation, sequence, admissions AS identity_rows
FROM _gpu_audio_tallies
WHERE admissions > 1;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_duplicate_terminals AS
SELECT upid, engine_id, generation, sequence, terminals AS identity_rows
FROM _gpu_audio_tallies
WHERE terminals > 1;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_duplicate_eligible AS
SELECT upid, engine_id, generation, sequence, eligible AS identity_rows
FROM _gpu_audio_tallies
WHERE eligible > 1;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_duplicate_deliveries AS
SELECT upid, engine_id, generation, sequence, deliveries AS identity_rows
FROM _gpu_audio_tallies
WHERE deliveries > 1;

-- Each disposition of a terminal, with the outcomes that go with it.
CREATE OR REPLACE PERFETTO VIEW _gpu_audio_endings AS
WITH endings(disposition, result) AS (
  VALUES ('completed_accepted', 'success'), ('stale_rejected', 'stale_rejected'),
    ('late_rejected', 'late_rejected'), ('device_lost', 'device_lost'),
    ('provider_failed', 'submission_rejected'), ('provider_failed', 'completion_failed'),
    ('cancelled_teardown', 'cancelled')
)
SELECT disposition, result FROM endings;

-- Here and below, a list of names is crossed with the rows, and a CASE holds the rule of each.
CREATE OR REPLACE PERFETTO VIEW gpu_audio_lifecycle_violations AS
WITH
  by_absence(violation) AS (
    VALUES ('missing_gpu_terminal'), ('orphan_terminal'), ('missing_delivery'),
      ('delivery_without_eligibility'), ('gpu_delivery_without_acceptance')
  ),
  by_presence(violation, event) AS (
    VALUES ('invalid_gpu_terminal', 'gpu.audio.terminal'),
      ('stale_acceptance', 'gpu.audio.terminal'),
      ('terminal_outcome_mismatch', 'gpu.audio.terminal'),
      ('invalid_delivery', 'gpu.audio.delivery'),
      ('invalid_recovery', 'gpu.audio.recovery')
  )
SELECT violation, upid, engine_id, generation, sequence
FROM _gpu_audio_tallies CROSS JOIN by_absence
WHERE CASE violation
  WHEN 'missing_gpu_terminal' THEN admissions AND NOT terminals
  WHEN 'orphan_terminal' THEN terminals AND NOT admissions
  WHEN 'missing_delivery' THEN eligible AND NOT deliveries
  WHEN 'delivery_without_eligibility' THEN deliveries AND NOT eligible
  WHEN 'gpu_delivery_without_acceptance' THEN is_gpu_delivered AND NOT is_accepted
END
UNION
SELECT violation, upid, engine_id, generation, sequence
FROM _gpu_audio_keyed CROSS JOIN by_presence
WHERE name = event AND (typeof(sequence) = 'integer' OR name = 'gpu.audio.recovery')
  AND CASE violation
    WHEN 'invalid_gpu_terminal' THEN (
      gpu_terminal IN (SELECT disposition FROM _gpu_audio_endings)
      AND (outcome IN (SELECT result FROM _gpu_audio_endings) OR outcome = 'deadline_exceeded')
      AND typeof(gpu_reason) = 'text' AND gpu_work_admitted = 1 AND output_eligible = 0
    ) IS NOT 1
    WHEN 'stale_acceptance' THEN gpu_terminal = 'completed_accepted' AND outcome IS NOT 'success'
    WHEN 'terminal_outcome_mismatch' THEN
      gpu_terminal != 'completed_accepted'
      AND gpu_terminal IN (SELECT disposition FROM _gpu_audio_endings)
      AND ((gpu_terminal, outcome) IN (SELECT * FROM _gpu_audio_endings)) IS NOT 1
    WHEN 'invalid_delivery' THEN (
      delivery IN ('gpu_delivered', 'cpu_fallback_delivered', 'silence_delivered',
        'passthrough_delivered', 'priming', 'invalid_rejected')
      AND typeof(delivery_reason) = 'text' AND output_eligible = 1
      AND IFNULL(gpu_work_admitted, 0) = 0
    ) IS NOT 1
    WHEN 'invalid_recovery' THEN (
      quiescent = 1 AND typeof(next_generation) = 'integer' AND next_generation > generation
    ) IS NOT 1
  END
UNION
SELECT 'unresolved_physical_ownership', upid, engine_id, generation, NULL
FROM _gpu_audio_keyed
WHERE name = 'gpu.audio.ownership'
  AND (physical_release_complete IS NOT 1 OR unresolved_channel_count IS NOT 0);

CREATE OR REPLACE PERFETTO VIEW gpu_audio_admission_violations AS
SELECT
  IIF(violation = 'orphan_terminal', 'terminal_without_admission', 'missing_terminal_for_admission')
    AS violation,
  upid, engine_id, generation, sequence
FROM gpu_audio_lifecycle_violations AS v
WHERE v.violation IN ('missing_gpu_terminal', 'orphan_terminal');

-- Issues --

-- What the trace holds of each generation, beside what its latest counters claim.
CREATE OR REPLACE PERFETTO VIEW _gpu_audio_census AS
WITH held AS (
  SELECT upid, engine_id, generation,
    SUM(name = 'gpu.audio.session') AS sessions,
    SUM(name = 'gpu.audio.counters') AS snapshots,
    SUM(name = 'gpu.audio.admission') AS admissions,
    SUM(name IN ('gpu.audio.terminal', 'gpu.audio.eligible', 'gpu.audio.delivery',
      'gpu.audio.recovery')) AS records
  FROM gpu_audio_events
  GROUP BY upid, engine_id, generation
)
SELECT h.*, c.admissions_attempted, c.admissions_enqueued, c.admissions_drained, c.attempted,
  c.enqueued, c.drained
FROM held AS h
LEFT JOIN gpu_audio_latest_counters AS c
  ON c.upid IS h.upid AND c.engine_id IS h.engine_id AND c.generation IS h.generation;

CREATE OR REPLACE PERFETTO VIEW _gpu_audio_issues AS
WITH
  of_trace(issue) AS (
    VALUES ('missing_session'), ('missing_blocks'), ('missing_counters'), ('processor_data_loss')
  ),
  of_events(issue, is_of_capture, event) AS (
    VALUES ('invalid_event_identity', 1, NULL), ('unknown_event', 1, NULL),
      ('invalid_session_policy', 1, 'gpu.audio.session'),
      ('admission_capture_disabled', 0, 'gpu.audio.session'),
      ('success_sampling_enabled', 0, 'gpu.audio.session'),
      ('invalid_gpu_timing', 1, 'gpu.audio.terminal'),
      ('invalid_counter', 1, 'gpu.audio.counters'),
      ('queue_dropped', 1, 'gpu.audio.counters'),
      ('admission_queue_dropped', 1, 'gpu.audio.counters'),
      ('invalid_record', 1, 'gpu.audio.counters'),
      ('sampled_records', 0, 'gpu.audio.counters')
  ),
  of_generations(issue, is_of_capture) AS (
    VALUES ('missing_session_for_event', 1), ('missing_counters_for_session', 1),
      ('queue_not_drained', 1), ('admission_queue_not_drained', 1), ('missing_admissions', 0),
      ('admission_attempt_mismatch', 0), ('record_attempt_mismatch', 0),
      ('admission_row_count_mismatch', 0), ('record_row_count_mismatch', 0)
  )
SELECT issue, 1 AS is_of_capture, NULL AS upid, NULL AS engine_id, NULL AS generation
FROM of_trace
WHERE CASE issue
  WHEN 'missing_session' THEN NOT EXISTS (SELECT 1 FROM gpu_audio_sessions)
  WHEN 'missing_blocks' THEN NOT EXISTS (SELECT 1 FROM _gpu_audio_tallies)
  WHEN 'missing_counters' THEN NOT EXISTS (SELECT 1 FROM gpu_audio_counters)
  WHEN 'processor_data_loss' THEN EXISTS (
    SELECT 1 FROM stats
    WHERE value > 0 AND (severity = 'data_loss' OR name IN ('traced_buf_write_wrap_count',
      'traced_buf_bytes_overwritten', 'traced_buf_incremental_sequences_dropped',
      'packet_skipped_seq_needs_incremental_state_invalid'))
  )
END
UNION
SELECT issue, is_of_capture, upid, engine_id, generation
FROM gpu_audio_events CROSS JOIN of_events
WHERE (event IS NULL OR event = name) AND CASE issue
  WHEN 'invalid_event_identity' THEN (
    upid IS NOT NULL AND schema = 2 AND dur >= 0
    AND typeof(engine_id) = 'integer' AND engine_id > 0
    AND typeof(generation) = 'integer' AND generation > 0
    AND (typeof(sequence) = 'integer' AND sequence >= 0 OR name NOT IN ('gpu.audio.admission',
      'gpu.audio.terminal', 'gpu.audio.eligible', 'gpu.audio.delivery', 'gpu.audio.recovery'))
  ) IS NOT 1
  WHEN 'unknown_event' THEN name NOT IN ('gpu.audio.session', 'gpu.audio.admission',
    'gpu.audio.terminal', 'gpu.audio.eligible', 'gpu.audio.delivery', 'gpu.audio.recovery',
    'gpu.audio.counters', 'gpu.audio.ownership')
  WHEN 'invalid_session_policy' THEN (
    lead_blocks > 0 AND pipeline_depth > lead_blocks AND IFNULL(provider_slots, 1) > 0
    AND success_stride > 0 AND capture_admissions IN (0, 1) AND cpu_clock = 'worker.monotonic'
    AND event_time = 'drain' AND gpu_clock_mapped IN (0, 1)
  ) IS NOT 1
  WHEN 'admission_capture_disabled' THEN capture_admissions IS NOT 1
  WHEN 'success_sampling_enabled' THEN success_stride IS NOT 1
  WHEN 'invalid_gpu_timing' THEN gpu_elapsed_available IS NOT (gpu_elapsed_ns IS NOT NULL)
  WHEN 'invalid_counter' THEN (
    MIN(admissions_attempted, admissions_enqueued, admissions_dropped, admissions_drained,
      attempted, sampled_out, invalid, enqueued, dropped, drained) >= 0
  ) IS NOT 1
  WHEN 'queue_dropped' THEN dropped > 0
  WHEN 'admission_queue_dropped' THEN admissions_dropped > 0
  WHEN 'invalid_record' THEN invalid > 0
  WHEN 'sampled_records' THEN sampled_out > 0
END
UNION
SELECT issue, is_of_capture, upid, engine_id, generation
FROM _gpu_audio_census CROSS JOIN of_generations
WHERE CASE issue
  WHEN 'missing_session_for_event' THEN NOT sessions
  WHEN 'missing_counters_for_session' THEN sessions AND NOT snapshots
  WHEN 'queue_not_drained' THEN enqueued IS NOT drained
  WHEN 'admission_queue_not_drained' THEN admissions_enqueued IS NOT admissions_drained
  WHEN 'missing_admissions' THEN sessions AND NOT admissions
  WHEN 'admission_attempt_mismatch' THEN admissions_attempted IS NOT admissions_enqueued
  WHEN 'record_attempt_mismatch' THEN attempted IS NOT enqueued
  WHEN 'admission_row_count_mismatch' THEN snapshots AND admissions_drained IS NOT admissions
  WHEN 'record_row_count_mismatch' THEN snapshots AND drained IS NOT records
END;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_capture_issues AS
SELECT issue, upid, engine_id, generation FROM _gpu_audio_issues WHERE is_of_capture;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_full_lifecycle_issues AS
SELECT issue, upid, engine_id, generation FROM _gpu_audio_issues WHERE NOT is_of_capture
UNION
SELECT 'duplicate_admissions_identity', upid, engine_id, generation
FROM gpu_audio_duplicate_admissions
UNION
SELECT 'duplicate_terminals_identity', upid, engine_id, generation
FROM gpu_audio_duplicate_terminals
UNION
SELECT 'duplicate_eligible_identity', upid, engine_id, generation
FROM gpu_audio_duplicate_eligible
UNION
SELECT 'duplicate_deliveries_identity', upid, engine_id, generation
FROM gpu_audio_duplicate_deliveries
UNION
SELECT violation, upid, engine_id, generation FROM gpu_audio_lifecycle_violations;

CREATE OR REPLACE PERFETTO VIEW gpu_audio_full_lifecycle_generations AS
SELECT upid, engine_id, generation
FROM gpu_audio_sessions
WHERE NOT EXISTS (SELECT 1 FROM gpu_audio_capture_issues)
EXCEPT
SELECT upid, engine_id, generation FROM gpu_audio_full_lifecycle_issues;
