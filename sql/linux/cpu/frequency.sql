-- Each CPU's frequency over time.

INCLUDE PERFETTO MODULE counters.intervals;

-- freq is in kHz.
CREATE PERFETTO TABLE cpu_frequency_counters AS
SELECT c.id, c.track_id, c.ts, c.dur, cast_int!(c.value) AS freq, k.cpu AS ucpu, k.cpu
FROM counter_leading_intervals!(_counters_of!(
  (SELECT id FROM cpu_counter_track WHERE name = 'cpufreq'))) AS c
CROSS JOIN _track AS k ON k.id = c.track_id;
