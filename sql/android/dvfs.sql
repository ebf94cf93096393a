-- The clocks that a Pixel scales with its load: of CPU clusters, caches, buses and memory.

INCLUDE PERFETTO MODULE counters.intervals;

CREATE PERFETTO TABLE _dvfs_tracks AS
SELECT id
FROM counter_track
WHERE name GLOB 'domain@[0-9] Frequency'
  OR name GLOB 'cpu[0-9]dsu Frequency'
  OR name GLOB '*.devfreq_* Frequency' AND substr(name, -13, 3) IN ('mif', 'int', 'dsu', 'bci')
  OR name GLOB 'gs_memlat_devfreq:devfreq_mif_cpu[0-9]_memlat@* Frequency'
  OR name IN ('dsu_throughput Frequency', 'bus_throughput Frequency');

CREATE PERFETTO TABLE android_dvfs_counters AS
SELECT k.name, c.ts, c.value, c.dur
FROM _counter_spans!(_dvfs_tracks) AS c CROSS JOIN counter_track AS k ON k.id = c.track_id
ORDER BY c.id;

-- dur is from the first value that held for some time to the last such.
CREATE PERFETTO TABLE android_dvfs_counter_stats AS
SELECT name, max(value) AS max, min(value) AS min, max(ts) - min(ts) AS dur,
  sum(value * dur) / sum(dur) AS wgt_avg
FROM android_dvfs_counters AS c
WHERE c.dur > 0
GROUP BY name;

CREATE PERFETTO TABLE android_dvfs_counter_residency AS
SELECT name, value, sum(dur) AS dur,
  100.0 * sum(dur) / sum(sum(dur)) OVER (PARTITION BY name) AS pct
FROM android_dvfs_counters AS c
WHERE c.dur > 0
GROUP BY name, value;
