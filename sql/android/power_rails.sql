-- The energy that each power rail has drawn, as the device's own meters count it.

CREATE PERFETTO TABLE android_power_rails_metadata AS
SELECT name AS power_rail_name,
  extract_arg(source_arg_set_id, 'raw_name') AS raw_power_rail_name,
  iif(name GLOB 'power.rails.*', substr(name, length('power.rails.') + 1), NULL) AS friendly_name,
  id AS track_id,
  extract_arg(source_arg_set_id, 'subsystem_name') AS subsystem_name,
  machine_id
FROM counter_track
WHERE type = 'power_rails';

-- A row for each reading. Energy is in microwatt-seconds, and average_power, until the next
-- reading, in milliwatts.
CREATE PERFETTO TABLE android_power_rails_counters AS
WITH readings AS (
  SELECT c.id, c.ts, c.track_id, c.value, r.power_rail_name, r.raw_power_rail_name,
    lead(c.ts, 1, trace_end()) OVER rail - c.ts AS dur,
    lead(c.value) OVER rail AS next_value,
    c.value - lag(c.value) OVER rail AS energy_delta
  FROM android_power_rails_metadata AS r CROSS JOIN counter AS c USING (track_id)
  WINDOW rail AS (PARTITION BY c.track_id ORDER BY c.id)
)
SELECT id, ts, dur, power_rail_name, raw_power_rail_name, value AS energy_since_boot,
  next_value AS energy_since_boot_at_end, (next_value - value) * 1e6 / dur AS average_power,
  energy_delta, track_id, value
FROM readings
ORDER BY id;
