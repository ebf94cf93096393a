-- Intervals made from moments.

INCLUDE PERFETTO MODULE intervals._operators;

-- (ts, dur) from each ts of `starts` to the first later one of `ends`, if there is one.
CREATE PERFETTO MACRO _interval_create(starts TableOrSubquery, ends TableOrSubquery)
RETURNS TableOrSubquery AS
_operate!(
  ('pair_with_next', 0, _input!((0, ts, 0, 0), (), $starts), _input!((0, ts, 0, 0), (), $ends)),
  (ts, dur), ());
