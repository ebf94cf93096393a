-- The views of real-time block tracing, which docs/realtime.md describes. The tables under them
-- come from src/realtime/views.c.

-- Annotations are decoded when a query reads their column. An unobserved timing is -1 on the wire.
CREATE PERFETTO MACRO _gpu_audio_timing(name Expr) RETURNS Expr AS
nullif(max(extract_arg(arg_set_id, $name), -1), -1);

CREATE PERFETTO VIEW gpu_audio_events AS
SELECT slice_id, ts, name, dur, upid, engine_id, generation, sequence,
  extract_arg(arg_set_id, 'debug.schema') AS schema,
  extract_arg(arg_set_id, 'debug.path') AS path,
  extract_arg(arg_set_id, 'debug.block_size') AS block_size,
  extract_arg(arg_set_id, 'debug.sample_rate') AS sample_rate,
  extract_arg(arg_set_id, 'debug.channels') AS channels,
  extract_arg(arg_set_id, 'debug.lead_blocks') AS lead_blocks,
  extract_arg(arg_set_id, 'debug.pipeline_depth') AS pipeline_depth,
  extract_arg(arg_set_id, 'debug.provider_slots') AS provider_slots,
  extract_arg(arg_set_id, 'debug.success_stride') AS success_stride,
  extract_arg(arg_set_id, 'debug.capture_admissions') AS capture_admissions,
  extract_arg(arg_set_id, 'debug.cpu_clock') AS cpu_clock,
  extract_arg(arg_set_id, 'debug.event_time') AS event_time,
  extract_arg(arg_set_id, 'debug.gpu_clock_mapped') AS gpu_clock_mapped,
  extract_arg(arg_set_id, 'debug.gpu_terminal') AS gpu_terminal,
  extract_arg(arg_set_id, 'debug.outcome') AS outcome,
  extract_arg(arg_set_id, 'debug.gpu_reason') AS gpu_reason,
  extract_arg(arg_set_id, 'debug.reason') AS reason,
  extract_arg(arg_set_id, 'debug.delivery') AS delivery,
  extract_arg(arg_set_id, 'debug.delivery_reason') AS delivery_reason,
  extract_arg(arg_set_id, 'debug.gpu_work_admitted') AS gpu_work_admitted,
  extract_arg(arg_set_id, 'debug.output_eligible') AS output_eligible,
  extract_arg(arg_set_id, 'debug.valid_stages') AS valid_stages,
  extract_arg(arg_set_id, 'debug.gpu_elapsed_available') AS gpu_elapsed_available,
  _gpu_audio_timing!('debug.scheduled_ns') AS scheduled_ns,
  _gpu_audio_timing!('debug.worker_entry_ns') AS worker_entry_ns,
  _gpu_audio_timing!('debug.completion_observed_ns') AS completion_observed_ns,
  _gpu_audio_timing!('debug.admission_ns') AS admission_ns,
  _gpu_audio_timing!('debug.encode_ns') AS encode_ns,
  _gpu_audio_timing!('debug.pre_submit_ns') AS pre_submit_ns,
  _gpu_audio_timing!('debug.submit_call_ns') AS submit_call_ns,
  _gpu_audio_timing!('debug.submit_to_observed_ns') AS submit_to_observed_ns,
  _gpu_audio_timing!('debug.scheduled_to_observed_ns') AS scheduled_to_observed_ns,
  _gpu_audio_timing!('debug.gpu_elapsed_ns') AS gpu_elapsed_ns,
  extract_arg(arg_set_id, 'debug.next_generation') AS next_generation,
  extract_arg(arg_set_id, 'debug.quiescent') AS quiescent,
  extract_arg(arg_set_id, 'debug.admissions_attempted') AS admissions_attempted,
  extract_arg(arg_set_id, 'debug.admissions_enqueued') AS admissions_enqueued,
  extract_arg(arg_set_id, 'debug.admissions_dropped') AS admissions_dropped,
  extract_arg(arg_set_id, 'debug.admissions_drained') AS admissions_drained,
  extract_arg(arg_set_id, 'debug.attempted') AS attempted,
  extract_arg(arg_set_id, 'debug.sampled_out') AS sampled_out,
  extract_arg(arg_set_id, 'debug.invalid') AS invalid,
  extract_arg(arg_set_id, 'debug.enqueued') AS enqueued,
  extract_arg(arg_set_id, 'debug.dropped') AS dropped,
  extract_arg(arg_set_id, 'debug.drained') AS drained,
  extract_arg(arg_set_id, 'debug.callback_blocks') AS callback_blocks,
  extract_arg(arg_set_id, 'debug.submitted_blocks') AS submitted_blocks,
  extract_arg(arg_set_id, 'debug.deadline_misses') AS deadline_misses,
  extract_arg(arg_set_id, 'debug.fallback_blocks') AS fallback_blocks,
  extract_arg(arg_set_id, 'debug.late_completions') AS late_completions,
  extract_arg(arg_set_id, 'debug.resync_drops') AS resync_drops,
  extract_arg(arg_set_id, 'debug.input_drops') AS input_drops,
  extract_arg(arg_set_id, 'debug.payload_bytes_copied') AS payload_bytes_copied,
  extract_arg(arg_set_id, 'debug.lagmap_final') AS lagmap_final,
  extract_arg(arg_set_id, 'debug.physical_release_complete') AS physical_release_complete,
  extract_arg(arg_set_id, 'debug.unresolved_channel_count') AS unresolved_channel_count
FROM _gpu_audio_event;

CREATE PERFETTO VIEW gpu_audio_sessions AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.session';

CREATE PERFETTO VIEW gpu_audio_admissions AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.admission';

CREATE PERFETTO VIEW gpu_audio_terminals AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.terminal';

CREATE PERFETTO VIEW gpu_audio_eligible AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.eligible';

CREATE PERFETTO VIEW gpu_audio_deliveries AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.delivery';

CREATE PERFETTO VIEW gpu_audio_recoveries AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.recovery';

CREATE PERFETTO VIEW gpu_audio_counters AS
SELECT * FROM gpu_audio_events WHERE name = 'gpu.audio.counters';

CREATE PERFETTO VIEW gpu_audio_latest_counters AS
SELECT e.*
FROM _gpu_audio_generation AS g
CROSS JOIN gpu_audio_events AS e ON e.slice_id = g.latest_counters;

CREATE PERFETTO VIEW gpu_audio_blocks AS
SELECT upid, engine_id, generation, sequence, ts, gpu_work_admitted, output_eligible, gpu_terminal,
  gpu_reason, outcome, delivery, delivery_reason,
  coalesce(nullif(delivery_reason, 'none'), gpu_reason) AS reason,
  admission_ns, encode_ns, pre_submit_ns, submit_call_ns, submit_to_observed_ns,
  scheduled_to_observed_ns, gpu_elapsed_ns, gpu_elapsed_available
FROM _gpu_audio_block;

CREATE PERFETTO VIEW gpu_audio_duplicate_admissions AS
SELECT upid, engine_id, generation, sequence, identity_rows
FROM _gpu_audio_violation
WHERE violation = 'duplicate_admissions_identity';

CREATE PERFETTO VIEW gpu_audio_duplicate_terminals AS
SELECT upid, engine_id, generation, sequence, identity_rows
FROM _gpu_audio_violation
WHERE violation = 'duplicate_terminals_identity';

CREATE PERFETTO VIEW gpu_audio_duplicate_eligible AS
SELECT upid, engine_id, generation, sequence, identity_rows
FROM _gpu_audio_violation
WHERE violation = 'duplicate_eligible_identity';

CREATE PERFETTO VIEW gpu_audio_duplicate_deliveries AS
SELECT upid, engine_id, generation, sequence, identity_rows
FROM _gpu_audio_violation
WHERE violation = 'duplicate_deliveries_identity';

CREATE PERFETTO VIEW gpu_audio_lifecycle_violations AS
SELECT violation, upid, engine_id, generation, sequence
FROM _gpu_audio_violation
WHERE identity_rows IS NULL;

CREATE PERFETTO VIEW gpu_audio_admission_violations AS
SELECT
  iif(violation = 'orphan_terminal', 'terminal_without_admission', 'missing_terminal_for_admission')
    AS violation,
  upid, engine_id, generation, sequence
FROM _gpu_audio_violation AS v
WHERE v.violation IN ('missing_gpu_terminal', 'orphan_terminal');

CREATE PERFETTO VIEW gpu_audio_capture_issues AS
SELECT issue, upid, engine_id, generation FROM _gpu_audio_issue WHERE is_of_capture;

CREATE PERFETTO VIEW gpu_audio_full_lifecycle_issues AS
SELECT issue, upid, engine_id, generation FROM _gpu_audio_issue WHERE NOT is_of_capture;

CREATE PERFETTO VIEW gpu_audio_full_lifecycle_generations AS
SELECT upid, engine_id, generation FROM _gpu_audio_generation WHERE is_qualified;

CREATE PERFETTO VIEW gpu_audio_fallback_frequency AS
SELECT upid, engine_id, generation, count(*) AS output_blocks,
  sum(delivery IS 'cpu_fallback_delivered') AS cpu_fallback_blocks,
  sum(delivery IS 'silence_delivered' OR delivery IS 'passthrough_delivered') AS other_fallback_blocks,
  sum(delivery IS 'priming') AS priming_blocks
FROM gpu_audio_deliveries
GROUP BY upid, engine_id, generation;
