-- How long threads ran, waited and slept.

INCLUDE PERFETTO MODULE intervals.intersect;

CREATE PERFETTO TABLE _thread_state_totals AS
SELECT utid, state, sum(dur) AS dur FROM thread_state GROUP BY utid, state;

-- total_runtime is the time in all states. The state in which the trace left a thread adds its dur
-- of -1.
CREATE PERFETTO TABLE sched_time_in_state_for_thread AS
SELECT utid, total_runtime, state, dur AS time_in_state,
  100 * dur / total_runtime AS percentage_in_state
FROM (SELECT *, sum(dur) OVER (PARTITION BY utid) AS total_runtime FROM _thread_state_totals);

CREATE PERFETTO TABLE sched_percentage_of_time_in_state AS
SELECT utid,
  sum(percentage_in_state) FILTER (WHERE state = 'Running') AS running,
  sum(percentage_in_state) FILTER (WHERE state = 'R') AS runnable,
  sum(percentage_in_state) FILTER (WHERE state = 'R+') AS runnable_preempted,
  sum(percentage_in_state) FILTER (WHERE state = 'S') AS sleeping,
  sum(percentage_in_state) FILTER (WHERE state = 'D') AS uninterruptible_sleep,
  sum(percentage_in_state) FILTER (WHERE state NOT IN ('Running', 'R', 'R+', 'S', 'D')) AS other
FROM sched_time_in_state_for_thread
GROUP BY utid;

CREATE PERFETTO FUNCTION sched_time_in_state_for_thread_in_interval(
  ts TIMESTAMP, dur DURATION, utid LONG)
RETURNS TABLE(state STRING, io_wait BOOL, blocked_function STRING, dur DURATION) AS
SELECT state, io_wait, blocked_function, sum(overlap) AS dur
FROM _rows_meeting!(thread_state, $ts, $dur)
WHERE utid = $utid
GROUP BY state, io_wait, blocked_function
ORDER BY 4 DESC;

CREATE PERFETTO FUNCTION sched_time_in_state_and_cpu_for_thread_in_interval(
  ts TIMESTAMP, dur DURATION, utid LONG)
RETURNS TABLE(state STRING, io_wait BOOL, cpu LONG, blocked_function STRING, dur DURATION) AS
SELECT state, io_wait, cpu, blocked_function, sum(overlap) AS dur
FROM _rows_meeting!(thread_state, $ts, $dur)
WHERE utid = $utid
GROUP BY state, io_wait, cpu, blocked_function
ORDER BY 5 DESC;

CREATE PERFETTO FUNCTION sched_time_in_state_for_cpu_in_interval(cpu LONG, ts TIMESTAMP, dur LONG)
RETURNS TABLE(end_state STRING, dur LONG) AS
SELECT end_state, sum(overlap) AS dur
FROM _rows_meeting!(sched, $ts, $dur)
WHERE cpu = $cpu
GROUP BY end_state;
