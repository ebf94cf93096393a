-- Whether the screen was on, off or dozing.

INCLUDE PERFETTO MODULE counters.intervals;
INCLUDE PERFETTO MODULE intervals.fill_gaps;

-- The numbers are those of android.view.Display.STATE_*.
CREATE PERFETTO TABLE _screen_state_names AS
SELECT column1 AS value, column2 AS simple, column3 AS short, column4 AS phrase
FROM (VALUES
  (1, 'off', 'off', 'Screen off'),
  (2, 'on', 'on', 'Screen on'),
  (3, 'doze', 'doze', 'Always-on display (doze)'),
  (4, 'doze', 'doze-suspend', 'Always-on display (doze-suspend)'),
  (5, 'on', 'on-vr', 'Screen on (VR)'),
  (6, 'on', 'on-suspend', 'Screen on (suspend)'));

-- The state at the start and the later changes may be on two tracks, which are one series.
CREATE PERFETTO TABLE _screen_state_spans AS
SELECT ts, dur, cast_int!(value) AS value
FROM counter_leading_intervals!((
  SELECT id, ts, 0 AS track_id, value FROM counter
  WHERE counter.track_id IN (SELECT id FROM counter_track WHERE name = 'ScreenState')))
WHERE dur > 0
UNION ALL
SELECT NULL, NULL, NULL;

CREATE PERFETTO TABLE android_screen_state AS
SELECT row_number() OVER (ORDER BY ts) AS id, ts, dur,
  coalesce(simple, 'unknown') AS simple_screen_state,
  coalesce(short, 'unknown') AS short_screen_state,
  coalesce(phrase, 'Unknown') AS screen_state
FROM _intervals_fill_gaps!((), (value), _screen_state_spans)
LEFT JOIN _screen_state_names USING (value)
ORDER BY ts;
