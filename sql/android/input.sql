-- Input events with their latency, from the slices that both ends of an input channel write:
--   sendMessage(inputChannel=NAME, seq=0x1, type=MOTION)    and    receiveMessage(the same)
-- The dispatcher sends an event, the app receives it and sends FINISHED, and the dispatcher
-- receives that.

INCLUDE PERFETTO MODULE android._text;
INCLUDE PERFETTO MODULE android.frames.timeline;

-- Up to Android 14 a type is a number, and the channel's name says which end it is.
CREATE PERFETTO TABLE _input_messages AS
SELECT *, seq || ' ' || replace(replace(channel, ' (client)', ''), ' (server)', '') AS event_key,
  type IN ('FINISHED', '0x2') AS is_ack
FROM (
  SELECT id, ts, dur, track_id, name GLOB 'send*' AS is_sent,
    _text_between!(name, 'inputChannel=', ', seq=') AS channel,
    _text_between!(name, ', seq=', ',') AS seq,
    _text_between!(name, ', type=', ')') AS type
  FROM slice
  WHERE name GLOB '[sr]e*Message(inputChannel=*, seq=*, type=*'
    AND str_split(name, '(', 0) IN ('sendMessage', 'receiveMessage')
)
ORDER BY id;

-- A number comes again after a restart, and a send that finds the socket full is made again. So
-- each step is the one that directly follows the step before.
CREATE PERFETTO TABLE _input_round_trips AS
SELECT *
FROM (
  SELECT id, ts, dur, track_id, channel, seq, type,
    group_concat(2 * is_ack + NOT is_sent, '')
      OVER (same_event ROWS BETWEEN CURRENT ROW AND 3 FOLLOWING) AS steps,
    lead(id, 1) OVER same_event AS receive_id,
    lead(ts, 2) OVER same_event AS ack_ts,
    lead(ts, 3) OVER same_event AS ack_receive_ts
  FROM _input_messages
  WINDOW same_event AS (PARTITION BY event_key ORDER BY id)
)
WHERE steps = '0123';

CREATE PERFETTO TABLE _input_reads AS
SELECT id, _text_between!(name, 'id=', ')') AS input_event_id, ts
FROM slice
WHERE name GLOB 'UnwantedInteractionBlocker::notifyMotion(*'
ORDER BY id;

-- "deliverInputEvent src=0x5002 eventTimeNano=17 id=0x75bb", in a slice whose third word is the
-- action. Its frame is the one that it is part of, or else, by a guess, the thread's next.
CREATE PERFETTO TABLE _input_deliveries AS
SELECT s.id, s.ts, s.upid,
  _text_between!(s.name, ' id=', ' ') AS input_event_id,
  cast_int!(_text_after!(s.name, 'eventTimeNano=')) AS event_time,
  (SELECT str_split(name, ' ', 2) FROM slice
   WHERE id = s.parent_id AND name GLOB 'dispatchInputEvent *') AS event_action,
  coalesce(
    (SELECT iif(ts + dur > s.ts, id, NULL) FROM _do_frame_slices
     WHERE utid = s.utid AND ts <= s.ts ORDER BY ts DESC LIMIT 1),
    (SELECT id FROM _do_frame_slices WHERE utid = s.utid AND ts > s.ts ORDER BY ts LIMIT 1)
  ) AS do_frame_id
FROM thread_slice AS s
WHERE s.name GLOB 'deliverInputEvent src=*'
ORDER BY s.id;

-- When each frame that was not dropped reached the display: at the end of SurfaceFlinger's.
CREATE PERFETTO TABLE _presented_frames AS
SELECT f.ui_thread_utid AS utid, f.do_frame_id,
  (SELECT min(ts + dur) FROM actual_frame_timeline_slice
   WHERE display_frame_token = layer.display_frame_token AND surface_frame_token IS NULL
     AND dur >= 0 AND ts + dur >= layer.ts) AS present_ts
FROM android_frames AS f
CROSS JOIN actual_frame_timeline_slice AS layer ON layer.id = f.actual_frame_timeline_id
WHERE layer.present_type IS NOT 'Dropped Frame'
ORDER BY f.do_frame_id;

-- A channel's name without what differs from run to run: "ccf6448 PopupWindow:b20fb4d" is
-- "PopupWindow", and "PointerEventDispatcher23" loses its number.
CREATE PERFETTO FUNCTION _plain_channel(name STRING) RETURNS STRING AS
SELECT CASE
  WHEN name GLOB '[[]*] *' THEN name
  WHEN instr(name, ' ') THEN str_split(_text_after!(name, ' '), ':', 0)
  ELSE rtrim(name, '0123456789')
END
FROM (SELECT replace($name, ' (server)', '') AS name);

-- The dispatcher's slices around a send give the event's id, unless it had to wait in a queue.
CREATE PERFETTO TABLE android_input_events AS
WITH sent AS MATERIALIZED (
  SELECT *,
    (SELECT _text_between!(name, ', id=', ')') FROM ancestor_slice(trip.id)
     WHERE name GLOB '*(inputChannel=*, id=*') AS input_event_id
  FROM _input_round_trips AS trip
)
SELECT receive.ts - sent.ts AS dispatch_latency_dur,
  sent.ack_ts - receive.ts AS handling_latency_dur,
  sent.ack_receive_ts - sent.ack_ts AS ack_latency_dur,
  sent.ack_receive_ts - sent.ts AS total_latency_dur,
  (SELECT present_ts FROM _presented_frames WHERE utid = ui.utid AND do_frame_id >= ui.id
   ORDER BY do_frame_id LIMIT 1) - read.ts AS end_to_end_latency_dur,
  receive.tid, receive.thread_name, receive.upid, receive.pid, receive.process_name,
  sent.type AS event_type,
  delivery.event_action,
  sent.seq AS event_seq,
  sent.channel AS event_channel,
  _plain_channel(sent.channel) AS normalized_event_channel,
  sent.input_event_id,
  read.ts AS read_time,
  sent.track_id AS dispatch_track_id,
  sent.ts AS dispatch_ts,
  sent.dur AS dispatch_dur,
  receive.track_id AS receive_track_id,
  receive.ts AS receive_ts,
  receive.dur AS receive_dur,
  ui.frame_id,
  ui.ts > delivery.ts AS is_speculative_frame,
  delivery.event_time
FROM sent
CROSS JOIN thread_slice AS receive ON receive.id = sent.receive_id
LEFT JOIN _input_reads AS read
  ON read.id = (SELECT id FROM _input_reads
                WHERE input_event_id = sent.input_event_id AND ts <= sent.ts
                ORDER BY ts DESC LIMIT 1)
LEFT JOIN _input_deliveries AS delivery
  ON delivery.id = (SELECT id FROM _input_deliveries
                    WHERE input_event_id = sent.input_event_id AND upid = receive.upid
                      AND ts BETWEEN receive.ts AND sent.ack_ts
                    ORDER BY ts LIMIT 1)
LEFT JOIN _do_frame_slices AS ui ON ui.id = delivery.do_frame_id
ORDER BY sent.ts;
