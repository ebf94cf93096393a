-- Each GPU's frequency over time, in kHz. The recorder polls it in MHz.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE PERFETTO TABLE android_gpu_frequency AS
SELECT c.ts, c.dur, k.gpu_id,
  cast_int!(c.value) AS gpu_freq,
  cast_int!(c.value - c.delta_value) AS prev_gpu_freq,
  cast_int!(c.next_value) AS next_gpu_freq
FROM counter_leading_intervals!((
  SELECT s.id, s.ts, s.track_id, s.value * iif(t.unit = 'MHz', 1000, 1) AS value
  FROM gpu_counter_track AS t CROSS JOIN counter AS s ON s.track_id = t.id
  WHERE t.name = 'gpufreq')) AS c
CROSS JOIN gpu_counter_track AS k ON k.id = c.track_id;
