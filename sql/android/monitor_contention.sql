-- Waits for Java monitors, from the slices that ART writes. Their names are
--   monitor contention with owner THREAD (TID) at FRAME waiters=N blocking from FRAME
-- where a frame is "void com.app.Repo.update(int)(Repo.kt:30)". The first frame is the owner's.

INCLUDE PERFETTO MODULE android._lock_waits;
INCLUDE PERFETTO MODULE android.suspend;
INCLUDE PERFETTO MODULE slices.with_context;

CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_thread(name STRING)
RETURNS STRING AS SELECT _contention($name, 'owner_name');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_tid(name STRING)
RETURNS LONG AS SELECT _contention($name, 'owner_tid');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_method(name STRING)
RETURNS STRING AS SELECT _contention($name, 'owner.method');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_short_blocking_method(
  name STRING)
RETURNS STRING AS SELECT _contention($name, 'owner.symbol');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocking_src(name STRING)
RETURNS STRING AS SELECT _contention($name, 'owner.position');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocked_method(name STRING)
RETURNS STRING AS SELECT _contention($name, 'blocked.method');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_short_blocked_method(
  name STRING)
RETURNS STRING AS SELECT _contention($name, 'blocked.symbol');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_blocked_src(name STRING)
RETURNS STRING AS SELECT _contention($name, 'blocked.position');
CREATE PERFETTO FUNCTION android_extract_android_monitor_contention_waiter_count(name STRING)
RETURNS LONG AS SELECT _contention($name, 'waiters');

CREATE PERFETTO TABLE _monitor_contention_names AS
SELECT name,
  _contention(name, 'owner.method') AS blocking_method,
  _contention(name, 'blocked.method') AS blocked_method,
  _contention(name, 'owner.symbol') AS short_blocking_method,
  _contention(name, 'blocked.symbol') AS short_blocked_method,
  _contention(name, 'owner.position') AS blocking_src,
  _contention(name, 'blocked.position') AS blocked_src,
  _contention(name, 'waiters') AS waiter_count,
  _contention(name, 'owner_name') AS blocking_thread_name,
  _contention(name, 'owner_tid') AS blocking_tid
FROM (SELECT DISTINCT name FROM slice WHERE name GLOB 'monitor contention*')
WHERE short_blocking_method IS NOT NULL AND short_blocked_method IS NOT NULL;

CREATE PERFETTO TABLE _monitor_waits AS
SELECT id
FROM slice AS wait
WHERE name GLOB 'monitor contention*' AND dur != -1
  AND _is_lock_wait!(wait, 'monitor contention*', NULL);

CREATE PERFETTO MACRO _next_on_track(slice Expr) RETURNS Expr AS
(SELECT min(id) FROM slice WHERE track_id = $slice.track_id AND id > $slice.id);

-- Around the wait for some locks, system_server writes "NAME_lock_acquire" and "NAME_lock_held".
CREATE PERFETTO TABLE _monitor_lock_names AS
SELECT wait.id, replace(acquire.name, '_lock_acquire', '') AS lock_name
FROM slice AS acquire
CROSS JOIN slice AS wait ON wait.id = _next_on_track!(acquire)
CROSS JOIN slice AS next ON next.id = _next_on_track!(wait)
CROSS JOIN slice AS held
  ON held.id = iif(next.name GLOB 'Lock contention*', _next_on_track!(next), next.id)
WHERE acquire.name GLOB '*_lock_acquire' AND held.name = lock_name || '_lock_held';

CREATE PERFETTO TABLE android_monitor_contention AS
SELECT n.blocking_method, n.blocked_method, n.short_blocking_method, n.short_blocked_method,
  n.blocking_src, n.blocked_src, n.waiter_count,
  w.utid AS blocked_utid,
  w.thread_name AS blocked_thread_name,
  owner.utid AS blocking_utid,
  n.blocking_thread_name, n.blocking_tid, w.upid, w.process_name, w.id, w.ts, w.dur,
  _awake_dur!(w) AS monotonic_dur,
  w.track_id,
  w.is_main_thread AS is_blocked_thread_main,
  w.tid AS blocked_thread_tid,
  owner.is_main_thread AS is_blocking_thread_main,
  owner.tid AS blocking_thread_tid,
  reply.id AS binder_reply_id,
  reply.ts AS binder_reply_ts,
  iif(reply.id IS NULL, NULL, w.tid) AS binder_reply_tid,
  w.pid, lock.lock_name
FROM _monitor_waits
CROSS JOIN thread_slice AS w USING (id)
CROSS JOIN _monitor_contention_names AS n USING (name)
LEFT JOIN thread AS owner
  ON owner.utid = (SELECT max(utid) FROM thread
                   WHERE tid = n.blocking_tid AND upid = w.upid AND coalesce(start_ts, 0) <= w.ts)
LEFT JOIN slice AS reply
  ON reply.id = (SELECT id FROM ancestor_slice(w.id) WHERE name = 'binder reply')
LEFT JOIN _monitor_lock_names AS lock ON lock.id = w.id
ORDER BY w.id;

-- A wait's parent is the one that its lock's owner was itself in when it began.
CREATE PERFETTO TABLE android_monitor_contention_chain AS
SELECT
  (SELECT iif(ts + dur >= w.ts, id, NULL) FROM android_monitor_contention
   WHERE blocked_utid = w.blocking_utid AND ts <= w.ts ORDER BY ts DESC LIMIT 1) AS parent_id,
  w.*,
  (SELECT min(id) FROM android_monitor_contention
   WHERE blocking_utid = w.blocked_utid AND ts BETWEEN w.ts AND w.ts + w.dur) AS child_id
FROM android_monitor_contention AS w;

-- The owner is known to hold the lock from the first waiter's arrival until any waiter gets it.
CREATE PERFETTO TABLE _contended_holds AS
SELECT id AS wait_id, ts, blocking_utid AS utid,
  (SELECT min(ts + dur) FROM android_monitor_contention
   WHERE blocking_utid = w.blocking_utid AND ts BETWEEN w.ts AND w.ts + w.dur
     AND blocking_method = w.blocking_method) - ts AS dur
FROM android_monitor_contention AS w
WHERE waiter_count = 0 AND blocking_utid IS NOT NULL;

CREATE VIRTUAL TABLE _contended_hold_states
USING SPAN_JOIN(_contended_holds PARTITIONED utid, thread_state PARTITIONED utid);

CREATE PERFETTO TABLE android_monitor_contention_chain_thread_state AS
SELECT wait_id AS id, ts, dur, utid AS blocking_utid, blocked_function, state
FROM _contended_hold_states;

CREATE PERFETTO VIEW android_monitor_contention_chain_thread_state_by_txn AS
SELECT id, state AS thread_state, sum(dur) AS thread_state_dur, count(*) AS thread_state_count
FROM android_monitor_contention_chain_thread_state
GROUP BY id, state;

CREATE PERFETTO VIEW android_monitor_contention_chain_blocked_functions_by_txn AS
SELECT id, blocked_function, sum(dur) AS blocked_function_dur, count(*) AS blocked_function_count
FROM android_monitor_contention_chain_thread_state
WHERE blocked_function IS NOT NULL
GROUP BY id, blocked_function;

-- A binder thread stands for its whole pool.
CREATE PERFETTO MACRO _lock_node(thread Expr, method Expr) RETURNS Expr AS
coalesce(iif($thread GLOB '[Bb]inder:*', 'binder', $thread) || ':', '') || $method;

-- A profile in pprof's format, in which each waiter calls the owner that it waited for.
CREATE PERFETTO FUNCTION android_monitor_contention_graph(upid LONG) RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(dur, _lock_node!(blocked_thread_name, short_blocked_method),
  _lock_node!(blocking_thread_name, short_blocking_method)) AS pprof
FROM android_monitor_contention
WHERE upid = $upid;
