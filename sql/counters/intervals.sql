-- Counter values as the intervals for which they held.

INCLUDE PERFETTO MODULE intervals._operators;

-- (id, ts, dur, track_id, value, next_value, delta_value) from a table of id, ts, track_id and
-- value. A track's last value holds to the end of the trace, and delta_value is the change from the
-- row before. A run of equal values keeps its first two rows and, if the value then changes, its
-- last.
CREATE PERFETTO MACRO counter_leading_intervals(counter_table TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT id, ts, dur, track_id, value, next_value, delta_value
  FROM _operate!(('hold_values', 1, _input!((id, ts, 0, value), (track_id), $counter_table)),
    (id, ts, dur, value, next_value, delta_value), (track_id))
);

CREATE PERFETTO MACRO _counters_of(track_ids TableOrSubquery) RETURNS TableOrSubquery AS
(SELECT c.* FROM $track_ids AS k CROSS JOIN counter AS c ON c.track_id = k.id);

-- (id, ts, dur, value, track_id) for every row of `counter` on these tracks.
CREATE PERFETTO MACRO _counter_spans(track_ids TableOrSubquery) RETURNS TableOrSubquery AS
_operate!(('hold_values', 0, _input!((id, ts, 0, value), (track_id), _counters_of!($track_ids))),
  (id, ts, dur, value), (track_id));
