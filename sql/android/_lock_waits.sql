-- What a wait for a Java monitor is, for android.monitor_contention and for the detector.
-- ART writes a long name that says who holds the lock, a short one, or the short inside the long.

-- The bounds say nothing new, but they spare the search an index of every slice's parent.
CREATE PERFETTO MACRO _is_child_of(parent Expr) RETURNS Expr AS
parent_id = $parent.id AND id > $parent.id AND
  ts <= iif($parent.dur = -1, trace_end(), $parent.ts + $parent.dur);

-- A thread that waits does nothing else. If the long form holds more than the short form of the
-- same wait, its end was lost.
CREATE PERFETTO MACRO _is_lock_wait(wait Expr, long_glob Expr, short_glob Expr) RETURNS Expr AS
($wait.name GLOB $short_glob OR $wait.name GLOB $long_glob AND (
  EXISTS (
    SELECT 1 FROM slice AS child
    WHERE _is_child_of!($wait) AND name GLOB 'Lock contention*'
      AND NOT EXISTS (SELECT 1 FROM slice WHERE _is_child_of!(child)))
  OR NOT EXISTS (SELECT 1 FROM slice WHERE _is_child_of!($wait))));
