-- How long a thread waited for a CPU before each run.

INCLUDE PERFETTO MODULE sched.runnable;

CREATE PERFETTO TABLE sched_latency_for_running_interval AS
SELECT run.id AS thread_state_id, s.id AS sched_id, run.utid, wait.id AS runnable_latency_id,
  wait.dur AS latency_dur
FROM sched_previous_runnable_on_thread AS p
CROSS JOIN thread_state AS wait ON wait.id = p.prev_runnable_id
CROSS JOIN thread_state AS run ON run.id = p.id
CROSS JOIN sched AS s ON s.ts = run.ts AND +s.utid = run.utid AND +s.dur = run.dur;
