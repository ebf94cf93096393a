-- Binder calls: the client's slice and the server's, which a flow connects.

INCLUDE PERFETTO MODULE android.process_metadata;
INCLUDE PERFETTO MODULE android.suspend;
INCLUDE PERFETTO MODULE slices.with_context;

-- Generated code names the method in a slice of its own on the server.
CREATE PERFETTO TABLE _binder_server_slices AS
SELECT id, ts, dur, track_id, parent_id, name,
  str_split(name, '::', iif(name GLOB 'HIDL*', 1, 2)) AS interface,
  str_split(name, '::', iif(name GLOB 'HIDL*', 2, 3)) AS method_name
FROM slice
WHERE name GLOB '[AH]IDL::*[Ss]erver' AND NOT name GLOB 'HIDL::*Server';

-- A two-way call holds that slice in its reply, and cannot be shorter than the reply. A one-way
-- call is an instant, which that slice follows before the thread receives another.
CREATE PERFETTO TABLE _binder_calls AS
SELECT client.id AS client_id, server.id AS server_id, 1 AS is_sync,
  (SELECT id FROM _binder_server_slices WHERE parent_id = server.id
   ORDER BY name LIMIT 1) AS aidl_id
FROM slice AS client
CROSS JOIN flow ON flow.slice_out = client.id
CROSS JOIN slice AS server ON server.id = flow.slice_in
WHERE client.name = 'binder transaction' AND server.dur BETWEEN 0 AND client.dur
UNION ALL
SELECT client.id, server.id, 0,
  (SELECT id FROM _binder_server_slices
   WHERE track_id = server.track_id AND id > server.id
     AND id < coalesce(
       (SELECT min(id) FROM slice
        WHERE track_id = server.track_id AND id > server.id AND name = 'binder async rcv'),
       9e999)
   ORDER BY id LIMIT 1)
FROM slice AS client
CROSS JOIN flow ON flow.slice_out = client.id
CROSS JOIN slice AS server ON server.id = flow.slice_in
WHERE client.name = 'binder transaction async' AND server.name = 'binder async rcv'
ORDER BY client_id;

CREATE PERFETTO TABLE _oom_scores AS
SELECT c.ts, k.upid, cast_int!(c.value) AS score
FROM process_counter_track AS k CROSS JOIN counter AS c ON c.track_id = k.id
WHERE k.name = 'oom_score_adj'
ORDER BY c.id;

CREATE PERFETTO MACRO _oom_score_at(slice Expr) RETURNS Expr AS (
  SELECT score FROM _oom_scores WHERE upid = $slice.upid AND ts <= $slice.ts
  ORDER BY ts DESC LIMIT 1
);

CREATE PERFETTO TABLE android_binder_txns AS
SELECT aidl.name AS aidl_name, aidl.interface, aidl.method_name,
  aidl.ts AS aidl_ts,
  aidl.dur AS aidl_dur,
  client.id AS binder_txn_id,
  client.process_name AS client_process,
  client.thread_name AS client_thread,
  client.upid AS client_upid,
  client.utid AS client_utid,
  client.tid AS client_tid,
  client.pid AS client_pid,
  client.is_main_thread,
  client.ts AS client_ts,
  client.dur AS client_dur,
  server.id AS binder_reply_id,
  server.process_name AS server_process,
  server.thread_name AS server_thread,
  server.upid AS server_upid,
  server.utid AS server_utid,
  server.tid AS server_tid,
  server.pid AS server_pid,
  server.ts AS server_ts,
  server.dur AS server_dur,
  _oom_score_at!(client) AS client_oom_score,
  _oom_score_at!(server) AS server_oom_score,
  call.is_sync,
  _awake_dur!(client) AS client_monotonic_dur,
  _awake_dur!(server) AS server_monotonic_dur,
  client_package.version_code AS client_package_version_code,
  server_package.version_code AS server_package_version_code,
  client_package.debuggable AS is_client_package_debuggable,
  server_package.debuggable AS is_server_package_debuggable
FROM _binder_calls AS call
CROSS JOIN thread_slice AS client ON client.id = call.client_id
CROSS JOIN thread_slice AS server ON server.id = call.server_id
CROSS JOIN android_process_metadata AS client_package ON client_package.upid = client.upid
CROSS JOIN android_process_metadata AS server_package ON server_package.upid = server.upid
LEFT JOIN _binder_server_slices AS aidl ON aidl.id = call.aidl_id;

CREATE PERFETTO TABLE android_binder_metrics_by_process AS
SELECT p.name AS process_name, p.pid, s.name AS slice_name, count(*) AS event_count
FROM slice AS s
CROSS JOIN _thread_track_context AS k USING (track_id)
CROSS JOIN process AS p USING (upid)
WHERE s.name GLOB 'binder*'
GROUP BY p.name, iif(p.name IS NULL, p.upid, NULL), s.name;

-- A row for each end of each two-way call.
CREATE PERFETTO TABLE _binder_ends AS
SELECT s.ts, s.dur, k.utid, s.id AS end_id, call.client_id, call.server_id
FROM _binder_calls AS call
CROSS JOIN (SELECT 0 AS is_server UNION ALL SELECT 1)
CROSS JOIN slice AS s ON s.id = iif(is_server, call.server_id, call.client_id)
CROSS JOIN _thread_track_context AS k USING (track_id)
WHERE call.is_sync AND s.dur > 0;

CREATE VIRTUAL TABLE _binder_end_states
USING SPAN_JOIN(_binder_ends PARTITIONED utid, thread_state PARTITIONED utid);

CREATE PERFETTO MACRO _binder_ends_by(what ColumnName, name ColumnName, dur ColumnName,
  count ColumnName)
RETURNS TableOrSubquery AS
SELECT client.id AS binder_txn_id, client.ts AS client_ts, client.tid AS client_tid,
  server.id AS binder_reply_id, server.ts AS server_ts, server.tid AS server_tid,
  iif(end_id = client_id, 'binder_txn', 'binder_reply') AS thread_state_type,
  $what AS $name, total AS $dur, pieces AS $count
FROM (
  SELECT end_id, client_id, server_id, $what, sum(dur) AS total, count(*) AS pieces
  FROM _binder_end_states
  WHERE $what IS NOT NULL
  GROUP BY end_id, $what
)
CROSS JOIN thread_slice AS client ON client.id = client_id
CROSS JOIN thread_slice AS server ON server.id = server_id;

CREATE PERFETTO TABLE android_sync_binder_thread_state_by_txn AS
_binder_ends_by!(state, thread_state, thread_state_dur, thread_state_count);

CREATE PERFETTO TABLE android_sync_binder_blocked_functions_by_txn AS
_binder_ends_by!(blocked_function, blocked_function, blocked_function_dur, blocked_function_count);

-- Profiles in pprof's format, of the time that servers took.
CREATE PERFETTO FUNCTION android_binder_outgoing_graph(upid LONG) RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(server_dur, client_thread, server_process, interface, method_name) AS pprof
FROM android_binder_txns
WHERE client_upid = $upid;

CREATE PERFETTO FUNCTION android_binder_incoming_graph(upid LONG) RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(server_dur, client_process, interface, method_name) AS pprof
FROM android_binder_txns
WHERE server_upid = $upid;

CREATE PERFETTO FUNCTION android_binder_graph(min_client_oom_score LONG, max_client_oom_score LONG,
  min_server_oom_score LONG, max_server_oom_score LONG)
RETURNS TABLE(pprof BYTES) AS
SELECT _pprof(server_dur, client_process, server_process) AS pprof
FROM android_binder_txns
WHERE client_oom_score BETWEEN $min_client_oom_score AND $max_client_oom_score
  AND server_oom_score BETWEEN $min_server_oom_score AND $max_server_oom_score;
