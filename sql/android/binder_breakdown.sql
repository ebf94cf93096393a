-- Each two-way binder call, cut into pieces that have one reason each.

INCLUDE PERFETTO MODULE android.binder;

-- Each end of a call with the slices inside it, of which the end itself has no name.
CREATE PERFETTO TABLE _binder_nested AS
SELECT ts, dur, end_id, utid, client_id, server_id, NULL AS name FROM _binder_ends
UNION ALL
SELECT s.ts, min(s.dur, e.ts + e.dur - s.ts), e.end_id, e.utid, e.client_id, e.server_id, s.name
FROM _binder_ends AS e CROSS JOIN descendant_slice(e.end_id) AS s
WHERE s.dur > 0;

CREATE VIRTUAL TABLE _binder_innermost USING _SPAN_FLATTEN(_binder_nested PARTITIONED end_id);

CREATE VIRTUAL TABLE _binder_innermost_states
USING SPAN_JOIN(_binder_innermost PARTITIONED utid, thread_state PARTITIONED utid);

-- A slice explains a sleep, but only the reclaim of memory explains other states too.
CREATE PERFETTO TABLE _binder_pieces AS
SELECT client_id AS binder_txn_id, server_id AS binder_reply_id, ts, dur,
  end_id = server_id AS is_server,
  coalesce(
    CASE
      WHEN name IS NULL THEN NULL
      WHEN name = 'mm_vmscan_direct_reclaim' THEN 'kernel_memory_reclaim'
      WHEN name GLOB 'GC: Wait For*' THEN 'userspace_memory_reclaim'
      WHEN state != 'S' THEN NULL
      WHEN name IN ('binder transaction', 'binder reply') THEN 'binder'
      WHEN name = 'Contending for pthread mutex' THEN 'mutex_contention'
      WHEN name GLOB 'monitor contention*' OR name GLOB 'Lock contention on a monitor lock*'
        THEN 'monitor_contention'
      WHEN name GLOB 'Lock contention*' THEN 'art_lock_contention'
    END,
    iif(io_wait = 1, 'io', state)) AS reason
FROM _binder_innermost_states
WHERE dur > 0;

CREATE PERFETTO TABLE android_binder_server_breakdown AS
SELECT binder_txn_id, binder_reply_id, ts, dur, reason FROM _binder_pieces WHERE is_server;

CREATE PERFETTO TABLE android_binder_client_breakdown AS
SELECT binder_txn_id, binder_reply_id, ts, dur, reason FROM _binder_pieces WHERE NOT is_server;

CREATE PERFETTO VIEW _binder_client_reasons AS
SELECT binder_txn_id, binder_reply_id, ts, dur, reason AS client_reason
FROM _binder_pieces
WHERE NOT is_server;

CREATE PERFETTO VIEW _binder_server_reasons AS
SELECT binder_txn_id, ts, dur, reason AS server_reason FROM _binder_pieces WHERE is_server;

CREATE VIRTUAL TABLE _binder_both_reasons
USING SPAN_LEFT_JOIN(_binder_client_reasons PARTITIONED binder_txn_id,
  _binder_server_reasons PARTITIONED binder_txn_id);

CREATE PERFETTO TABLE android_binder_client_server_breakdown AS
SELECT binder_txn_id, binder_reply_id, ts, dur, server_reason, client_reason,
  coalesce(server_reason, client_reason) AS reason,
  iif(server_reason IS NULL, 'client', 'server') AS reason_type
FROM _binder_both_reasons;
