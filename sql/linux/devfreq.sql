-- The frequencies of devices other than CPUs, from devfreq/devfreq_frequency events.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE PERFETTO FUNCTION _get_devfreq_counters(device_name STRING)
RETURNS TABLE(id LONG, ts TIMESTAMP, dur DURATION, freq LONG) AS
SELECT id, ts, dur, cast_int!(value) AS freq
FROM counter_leading_intervals!(_counters_of!((
  SELECT id FROM track WHERE type = 'linux_device_frequency' AND name GLOB $device_name)));

-- That of Arm's DynamIQ Shared Unit, which holds the L3 cache.
CREATE PERFETTO TABLE linux_devfreq_dsu_counter AS
SELECT id, ts, dur, freq AS dsu_freq FROM _get_devfreq_counters('*dsu*');
