-- Binder calls: the client's slice and the server's, which a flow connects.

INCLUDE PERFETTO MODULE android.process_metadata;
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

-- Nothing here knows when the device was suspended, so the monotonic durations are the plain ones.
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
  client.dur AS client_monotonic_dur,
  server.dur AS server_monotonic_dur,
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
