-- ANRs, which system_server announces in the names of two counters:
--   ErrorId:PROCESS[ PID]#UUID    and    Subject(for ErrorId UUID):SUBJECT

INCLUDE PERFETTO MODULE android._text;

-- A subject takes the first rule that matches. The number is the platform's default timeout in ms.
CREATE PERFETTO TABLE _anr_type_rules AS
SELECT column1 AS subject_glob, column2 AS anr_type, column3 AS timeout_ms
FROM (VALUES
  ('Broadcast of*', 'BROADCAST_OF_INTENT', 10000),
  ('Input dispatching timed out*does not have a focused window*',
    'INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW', 5000),
  ('Input dispatching timed out*no window has focus but there is a focused application*',
    'INPUT_DISPATCHING_TIMEOUT_NO_FOCUSED_WINDOW', 5000),
  ('Input dispatching timed out*', 'INPUT_DISPATCHING_TIMEOUT', 5000),
  ('Context.startForegroundService() did not then call*', 'START_FOREGROUND_SERVICE', 30000),
  ('executing service*', 'EXECUTING_SERVICE', 20000),
  ('ContentProvider not responding*', 'CONTENT_PROVIDER_NOT_RESPONDING', NULL),
  ('App requested: Buffer processing hung up due to stuck fence*', 'GPU_HANG', NULL),
  ('App requested: *', 'APP_TRIGGERED', NULL),
  ('No response to onStartJob*', 'JOB_SERVICE_START', 8000),
  ('No response to onStopJob*', 'JOB_SERVICE_STOP', 8000),
  ('Timed out while trying to bind*', 'JOB_SERVICE_BIND', 8000),
  ('required notification not provided*', 'JOB_SERVICE_NOTIFICATION_NOT_PROVIDED', 8000),
  ('Process ProcessRecord{*} failed to complete startup', 'BIND_APPLICATION', 15000),
  ('A foreground service of FOREGROUND_SERVICE_TYPE_SHORT_SERVICE did not stop*',
    'FOREGROUND_SHORT_SERVICE_TIMEOUT', 180000),
  ('A foreground service of type*', 'FOREGROUND_SERVICE_TIMEOUT', 30000));

-- A text trace does not name its processes.
CREATE PERFETTO TABLE _system_server_counters AS
SELECT k.id, k.name
FROM process AS p CROSS JOIN process_counter_track AS k USING (upid)
WHERE coalesce(p.name, 'system_server') = 'system_server';

CREATE PERFETTO TABLE _anr_subjects AS
SELECT _text_between!(name, 'ErrorId ', ')') AS error_id,
  _text_after!(name, '):') AS subject
FROM _system_server_counters
WHERE name GLOB 'Subject(for ErrorId *';

CREATE PERFETTO TABLE _anr_records AS
WITH announced AS (
  SELECT c.ts, str_split(_text_after!(k.name, ':'), '#', 0) AS victim,
    str_split(k.name, '#', 1) AS error_id
  FROM _system_server_counters AS k CROSS JOIN counter AS c ON c.track_id = k.id
  WHERE k.name GLOB 'ErrorId:*'
)
SELECT ts, error_id, subject,
  str_split(victim, ' ', 0) AS process_name,
  cast_int!(str_split(victim, ' ', 1)) AS pid
FROM announced LEFT JOIN _anr_subjects USING (error_id)
ORDER BY ts;

-- Newer platforms also say which timer ran out: expired(TIMER,PID,UID,TYPE,MS). The job
-- scheduler's stands for several types, which only the subject tells apart.
CREATE PERFETTO TABLE _anr_timers AS
SELECT id, ts,
  cast_int!(str_split(name, ',', 1)) AS pid,
  CASE str_split(name, ',', 3)
    WHEN 'BROADCAST_TIMEOUT' THEN 'BROADCAST_OF_INTENT'
    WHEN 'SERVICE_TIMEOUT' THEN 'EXECUTING_SERVICE'
    WHEN 'SHORT_FGS_TIMEOUT' THEN 'FOREGROUND_SHORT_SERVICE_TIMEOUT'
    WHEN 'SERVICE_FOREGROUND_TIMEOUT' THEN 'FOREGROUND_SERVICE_TIMEOUT'
    ELSE nullif(str_split(name, ',', 3), 'JobScheduler')
  END AS anr_type,
  cast_int!(str_split(name, ',', 4)) AS dur_ms
FROM slice
WHERE name GLOB 'expired(*,*,*,*,*)';

CREATE PERFETTO TABLE _typed_anrs AS
SELECT a.*, a.ts - timer.ts AS timer_delay,
  coalesce(timer.anr_type,
    (SELECT anr_type FROM _anr_type_rules WHERE a.subject GLOB subject_glob),
    CASE
      WHEN a.subject IS NULL THEN NULL
      WHEN a.process_name = 'system_server' THEN 'SYSTEM_SERVER_WATCHDOG_TIMEOUT'
      ELSE 'UNKNOWN_ANR_TYPE'
    END) AS anr_type,
  coalesce(timer.dur_ms,
    iif(a.subject GLOB '*Blocked in* for [0-9]*s*',
      cast_int!(_text_after!(a.subject, ' for ')) * 1000, NULL)) AS anr_dur_ms
FROM _anr_records AS a
LEFT JOIN _anr_timers AS timer
  ON timer.id = (SELECT max(id) FROM _anr_timers WHERE pid = a.pid AND ts <= a.ts);

-- A broadcast without FLAG_RECEIVER_FOREGROUND (0x10000000) has a minute.
CREATE PERFETTO TABLE android_anrs AS
SELECT process_name, pid,
  (SELECT max(upid) FROM process WHERE pid = a.pid AND coalesce(start_ts, 0) <= a.ts) AS upid,
  error_id, ts, subject,
  CASE
    WHEN anr_type IS NOT 'BROADCAST_OF_INTENT' THEN NULL
    WHEN subject GLOB 'Broadcast of Intent *' THEN _text_between!(subject, 'act=', ' ')
    WHEN instr(subject, '/u') THEN _text_between!(subject, 'Broadcast of ', '/u')
  END AS intent,
  CASE
    WHEN anr_type = 'BROADCAST_OF_INTENT' THEN _text_between!(subject, ' cmp=', ' ')
    WHEN anr_type = 'INPUT_DISPATCHING_TIMEOUT' THEN str_split(_text_after!(subject, '('), ' ', 1)
    WHEN anr_type = 'START_FOREGROUND_SERVICE' THEN str_split(_text_after!(subject, ' u'), ' ', 1)
    WHEN anr_type = 'EXECUTING_SERVICE' THEN _text_between!(subject, 'service ', ',')
    WHEN anr_type GLOB 'FOREGROUND_*'
      THEN _text_between!(subject, 'ComponentInfo{', '}')
    WHEN anr_type = 'APP_TRIGGERED' THEN _text_after!(subject, 'App requested: ')
  END AS component,
  timer_delay, anr_type, anr_dur_ms,
  iif(anr_type = 'BROADCAST_OF_INTENT'
      AND unhex(_text_between!(subject, ' flg=', ' ')) & 0x10000000 = 0,
    60000,
    (SELECT timeout_ms FROM _anr_type_rules WHERE anr_type = a.anr_type)) AS default_anr_dur_ms
FROM _typed_anrs AS a;
