-- The wait for a CPU that came before each run of a thread.

INCLUDE PERFETTO MODULE intervals._operators;

CREATE PERFETTO MACRO _states_where(condition Expr) RETURNS Expr AS
_input!((id, id, 0, 0), (utid), (SELECT id, utid FROM thread_state WHERE $condition));

-- All three are ids of thread_state. The last is of a wait that another thread's waking began,
-- outside any interrupt.
CREATE PERFETTO TABLE sched_previous_runnable_on_thread AS
SELECT *
FROM _operate!(
  ('find_previous', 0, _states_where!(state = 'Running' AND dur != -1),
    _states_where!(state IN ('R', 'R+') AND dur != -1),
    _states_where!(state = 'R' AND waker_utid IS NOT NULL AND irq_context IS NOT 1)),
  (id, prev_runnable_id, prev_wakeup_runnable_id), ());
