-- Each process's oom_score_adj over time, with the update in system_server that led to it.

INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO MACRO _oom_bucket(score Expr) RETURNS Expr AS
CASE
  WHEN $score < 0 THEN 'system'
  WHEN $score < 100 THEN 'foreground'
  WHEN $score < 200 THEN 'bfgs'
  WHEN $score = 200 THEN 'foreground_service'
  WHEN $score < 250 THEN 'job'
  WHEN $score < 900 THEN 'background'
  WHEN $score >= 900 THEN 'cached'
END;

CREATE PERFETTO FUNCTION android_oom_adj_score_to_bucket_name(oom_score LONG) RETURNS STRING AS
SELECT _oom_bucket!($oom_score);

-- The levels of ActivityManager's ProcessList.
CREATE PERFETTO TABLE _oom_levels AS
SELECT column1 AS name, column2 AS lowest, column3 AS highest
FROM (VALUES
  ('native', -1000, -1000), ('system', -900, -900), ('persistent_proc', -800, -800),
  ('persistent_service', -700, -700), ('logcat', -600, -600), ('foreground_app', 0, 0),
  ('perceptible_foreground_app', 50, 50), ('visible_app', 100, 199), ('perceptible_app', 200, 224),
  ('perceptible_medium_app', 225, 249), ('perceptible_low_app', 250, 299), ('backup', 300, 399),
  ('heavy_weight_app', 400, 499), ('service', 500, 599), ('home_app', 600, 699),
  ('previous_app', 700, 799), ('service_b', 800, 899), ('cached_app', 900, 949),
  ('cached_app_lmk_first', 950, NULL));

CREATE PERFETTO FUNCTION android_oom_adj_score_to_detailed_bucket_name(
  value LONG, android_appid LONG)
RETURNS STRING AS
SELECT coalesce(
  (SELECT name FROM _oom_levels WHERE $value BETWEEN lowest AND coalesce(highest, $value)),
  CASE $android_appid < 10000 WHEN 1 THEN 'unknown_native' WHEN 0 THEN 'unknown_app' END,
  'unknown');

CREATE PERFETTO TABLE _oom_updates AS
SELECT s.id, s.ts, s.dur, s.track_id, s.thread_name, str_split(s.name, '_', 1) AS reason,
  (SELECT name FROM slice WHERE id = s.parent_id) AS cause
FROM thread_slice AS s
WHERE s.name GLOB 'updateOomAdj_*' AND coalesce(s.process_name, 'system_server') = 'system_server'
ORDER BY s.id;

CREATE PERFETTO TABLE android_oom_adj_intervals AS
SELECT c.ts, c.dur,
  cast_int!(c.value) AS score,
  _oom_bucket!(c.value) AS bucket,
  k.upid,
  p.name AS process_name,
  u.id AS oom_adj_id,
  u.ts AS oom_adj_ts,
  u.dur AS oom_adj_dur,
  u.track_id AS oom_adj_track_id,
  u.thread_name AS oom_adj_thread_name,
  u.reason AS oom_adj_reason,
  u.cause AS oom_adj_trigger
FROM counter_leading_intervals!((
  SELECT * FROM counter
  WHERE track_id IN (SELECT id FROM process_counter_track WHERE name = 'oom_score_adj'))) AS c
CROSS JOIN process_counter_track AS k ON k.id = c.track_id
CROSS JOIN process AS p USING (upid)
LEFT JOIN _oom_updates AS u
  ON u.id = (SELECT id FROM _oom_updates WHERE ts <= c.ts ORDER BY ts DESC LIMIT 1)
ORDER BY c.id;
