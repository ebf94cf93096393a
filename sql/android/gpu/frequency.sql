-- Each GPU's frequency over time, in kHz.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE PERFETTO TABLE android_gpu_frequency AS
SELECT c.ts, c.dur, k.gpu_id,
  cast_int!(c.value) AS gpu_freq,
  cast_int!(c.value - c.delta_value) AS prev_gpu_freq,
  cast_int!(c.next_value) AS next_gpu_freq
FROM counter_leading_intervals!((
  SELECT * FROM counter
  WHERE track_id IN (SELECT id FROM gpu_counter_track WHERE name = 'gpufreq'))) AS c
CROSS JOIN gpu_counter_track AS k ON k.id = c.track_id;
